#include <cooperative_groups.h>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

extern "C" __global__ void count(const unsigned char *keys, unsigned *bins, unsigned long long *totals) {
    unsigned key = keys[THREAD % 1000];
    atomicAdd(&bins[key % 8], 1);
    atomicAdd(&totals[threadIdx.x % 2], (unsigned long long)key << 28);
}

// The first thread looks at its own bin through a second argument.
extern "C" __global__ void look_through_alias(unsigned *bins, const unsigned *alias, unsigned *seen) {
    atomicAdd(&bins[THREAD ? 1 : 0], 5);
    if (THREAD == 0) *seen = *alias;
}

// The same, twice, through a pointer that it finds in memory.
extern "C" __global__ void look_through_pointer(unsigned *bins, unsigned **pointer, unsigned *seen) {
    if (THREAD == 0) *(unsigned *volatile *)pointer = bins;
    for (int i = 0; i < 2; i++) {
        atomicAdd(&bins[THREAD ? 1 : 0], 7);
        if (THREAD == 0) seen[i] = **(unsigned *volatile *)pointer;
    }
    if (THREAD == 0) *pointer = nullptr;
}

extern "C" __global__ void add_round_grid_sync(unsigned *total) {
    atomicAdd(total, 1);
    cooperative_groups::this_grid().sync();
    atomicAdd(total, 2);
}
