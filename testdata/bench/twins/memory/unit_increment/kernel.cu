// hard.ptx: nvcc -ptx -arch=sm_80
// easy.ptx: nvcc -ptx -arch=sm_80 -DEASY
#define KERNEL extern "C" __global__ void

KERNEL k(float *__restrict__ y, const float *__restrict__ x, int increment) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
#ifdef EASY
  increment = 1;
#endif
  y[i * increment] += 0.5f * x[i * increment];
}
