typedef unsigned int u32;
typedef unsigned long long u64;
#define KERNEL extern "C" __global__ void

// Block 0 counts in both halves of two records, and block 1 counts the times that it finds them apart.
KERNEL records(u64 *wide, u32 *narrow, u32 last, u32 *torn) {
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 0) {
    for (u32 i = 1; i <= last; i++) {
      asm volatile("st.relaxed.gpu.v2.u32 [%0], {%1, %1};" ::"l"(narrow), "r"(i) : "memory");
      asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %1};" ::"l"(wide), "l"((u64)i) : "memory");
    }
    return;
  }
  u32 count = 0, a, b;
  u64 c, d;
  do {
    asm volatile("ld.relaxed.gpu.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(narrow) : "memory");
    asm volatile("ld.relaxed.gpu.v2.u64 {%0, %1}, [%2];" : "=l"(c), "=l"(d) : "l"(wide) : "memory");
    count += (a != b) + (c != d);
  } while (c != last);
  *torn = count;
}

// The first thread of each row takes its turn, from the last row of the last block down.
KERNEL turns(volatile u32 *turn, u32 *order) {
  __shared__ u32 place[4];
  if (threadIdx.x == 0) {
    u32 mine = gridDim.x * blockDim.y - 1 - (blockIdx.x * blockDim.y + threadIdx.y);
    while (*turn != mine) {}
    place[threadIdx.y] = mine;
    *turn = mine + 1;
  }
  __syncthreads();
  order[(blockIdx.x * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x] = place[threadIdx.y];
}

// Only the first warp acts, but each of its lanes waits for the one above.
KERNEL ripple(volatile u32 *values) {
  values += 33 * blockIdx.x;
  if (threadIdx.x < 32) {
    u32 above;
    while ((above = values[threadIdx.x + 1]) == 0) {}
    values[threadIdx.x] = above + 1;
    __syncwarp();
  }
  __syncthreads();
}
