// hard.ptx and easy.ptx: nvcc -ptx -arch=sm_80
#define KERNEL extern "C" __global__ void

// Counts the leaves of a tree that can be reached through nodes whose keys are below the thread's.
KERNEL k(const float *__restrict__ keys, const float *__restrict__ limits, int *__restrict__ out, int leaves) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, stack[24], depth = 0, found = 0;
  float limit = limits[i];
  stack[depth++] = 1;
  while (depth) {
    int node = stack[--depth];
    if (node >= leaves) {
      found++;
      continue;
    }
    if (keys[2 * node] < limit) stack[depth++] = 2 * node;
    if (keys[2 * node + 1] < limit) stack[depth++] = 2 * node + 1;
  }
  out[i] = found;
}
