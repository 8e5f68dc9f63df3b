// Between them, these kernels use each way in which generated code and the runtime meet.
#include <cooperative_groups.h>
#include <cstdio>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

__constant__ float weights[3] = {0.25f, 0.5f, 0.25f};

// Smooth may be cut into other blocks, and flushes subnormals.
extern "C" __global__ void smooth(int n, const float *from, float *to) {
    int i = THREAD;
    if (i > 0 && i < n - 1) to[i] = weights[0] * from[i - 1] + weights[1] * from[i] + weights[2] * from[i + 1];
}

// Count keeps partial sums.
extern "C" __global__ void count(unsigned *bins) { atomicAdd(&bins[THREAD * THREAD % 4], 1); }

// TakeTurns waits for a lock, and so goes through the scheduler.
extern "C" __global__ void take_turns(volatile int *total) {
    __shared__ int lock;
    if (threadIdx.x == 0) lock = 0;
    __syncthreads();
    while (atomicCAS(&lock, 0, 1)) {}
    *total += threadIdx.x;
    __threadfence_block();
    atomicExch(&lock, 0);
}

// Report pauses at a barrier across the grid, and calls out to print.
extern "C" __global__ void report(int *sums) {
    int sum = THREAD;
    for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
    if (threadIdx.x == 0) sums[blockIdx.x] = sum;
    cooperative_groups::this_grid().sync();
    if (THREAD == 0) printf("report: %d and %d\n", sums[0], sums[1]);
}
