// hard.ptx: nvcc -ptx -arch=sm_80
// easy.ptx: nvcc -ptx -arch=sm_80 -DEASY
#define KERNEL extern "C" __global__ void

KERNEL k(float *__restrict__ y, const float *__restrict__ x, float step) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float place = i * step, part = place - floorf(place);
#ifdef EASY
  int j = i;
#else
  int j = place;
#endif
  y[i] = x[j] + part * (x[j + 1] - x[j]);
}
