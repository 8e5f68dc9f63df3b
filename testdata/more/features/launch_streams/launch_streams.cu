// nvcc -ptx -arch=sm_80 -rdc=true launch_streams.cu
#include <cstdio>

__global__ void fill(int *row, int first) { row[threadIdx.x] = first + threadIdx.x; }
__global__ void twice(int *row) { row[threadIdx.x] *= 2; }
__global__ void release(int *row) { cudaFree(row); }

extern "C" __global__ void k(int *out) {
  int *row, *mine = out + threadIdx.x * 8;
  cudaStream_t first, second;
  cudaEvent_t filled;
  cudaMalloc(&row, 32);
  cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
  cudaEventCreateWithFlags(&filled, cudaEventDisableTiming);
  fill<<<1, 8, 0, first>>>(row, 100 * threadIdx.x);
  cudaEventRecord(filled, first);
  cudaStreamWaitEvent(second, filled, 0);
  cudaMemcpyAsync(mine, row, 32, cudaMemcpyDeviceToDevice, second);
  int **params = (int **)cudaGetParameterBuffer(8, 8);
  *params = mine;
  cudaLaunchDevice((void *)twice, params, dim3(1), dim3(8), 0, second);
  release<<<1, 1, 0, cudaStreamTailLaunch>>>(row);
  cudaEventDestroy(filled);
  cudaStreamDestroy(first);
  cudaStreamDestroy(second);
  if (threadIdx.x == 1) {
    twice<<<0, 8>>>(mine);
    printf("%s\n", cudaGetErrorString(cudaPeekAtLastError()));
    printf("%d\n", cudaGetLastError());
    printf("%s\n", cudaGetErrorString(cudaGetLastError()));
  }
}
