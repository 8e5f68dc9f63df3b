// hard.ptx and easy.ptx: nvcc -ptx -arch=sm_80
#define KERNEL extern "C" __global__ void

KERNEL k(const int *__restrict__ starts, const int *__restrict__ neighbours, const float *__restrict__ rank, float *__restrict__ out) {
  int node = blockIdx.x * blockDim.x + threadIdx.x;
  float sum = 0;
  for (int i = starts[node]; i < starts[node + 1]; i++) sum += rank[neighbours[i]];
  out[node] = 0.15f + 0.85f * sum;
}
