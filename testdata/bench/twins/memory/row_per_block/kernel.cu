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
#pragma unroll 4
#ifdef EASY
  for (int i = 0; i < width / 256; i++) s += row[t / 32 * (width / 8) + i * 32 + t % 32];
#else
  for (int i = 0; i < width / 256; i++) s += row[i * 256 + t];
#endif
  sums[blockIdx.x * 256 + t] = s + part[255 - t];
}
