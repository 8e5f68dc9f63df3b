// hard.ptx: nvcc -ptx -arch=sm_80
// easy.ptx: nvcc -ptx -arch=sm_80 -DEASY
#define KERNEL extern "C" __global__ void

KERNEL k(float *__restrict__ y, const int *__restrict__ codes, const float *__restrict__ levels) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int shift = 0; shift < 32; shift += 4) {
    int code = codes[i] >> shift & 15;
#ifdef EASY
    sum += levels[0] * code;
#else
    sum += levels[code];
#endif
  }
  y[i] = sum;
}
