// hard.ptx: nvcc -ptx -arch=sm_80
// easy.ptx: nvcc -ptx -arch=sm_80 -DEASY
#define KERNEL extern "C" __global__ void

KERNEL k(const float *w, float *sums, const int *order, int width) {
  __shared__ float part[256];
  int t = threadIdx.x;
  const float *row = w + (size_t)order[blockIdx.x] * width;
  part[t] = 0;
  __syncthreads();
  float s = 0;
#ifdef EASY
  for (int i = t % 32; i < width / 8; i += 32) s += row[t / 32 * (width / 8) + i];
#else
  for (int i = t; i < width; i += blockDim.x) s += row[i];
#endif
  sums[blockIdx.x * 256 + t] = s + part[255 - t];
}
