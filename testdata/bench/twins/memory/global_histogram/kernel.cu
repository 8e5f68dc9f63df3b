// hard.ptx: nvcc -ptx -arch=sm_80
// easy.ptx: nvcc -ptx -arch=sm_80 -DEASY
#define KERNEL extern "C" __global__ void

KERNEL k(unsigned *bins, const unsigned char *x, int n) {
#ifdef EASY
  __shared__ unsigned counts[256];
  counts[threadIdx.x] = 0;
  __syncthreads();
#else
  unsigned *counts = bins;
#endif
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) atomicAdd(&counts[x[i]], 1);
#ifdef EASY
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], counts[threadIdx.x]);
#endif
}
