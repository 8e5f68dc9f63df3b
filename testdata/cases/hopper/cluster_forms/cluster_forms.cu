typedef unsigned u32;
typedef unsigned long long u64;
#define ASM(...) asm volatile(__VA_ARGS__ : "memory")
#define ARRIVE() ASM("barrier.cluster.arrive;" ::)
#define WAIT() ASM("barrier.cluster.wait;" ::)
#define SIGNAL ".mbarrier::complete_tx::bytes"
__device__ inline u32 smem(const void *p) { return (u32)__cvta_generic_to_shared(p); }
__device__ inline u32 remote(u32 address, u32 rank) {
  asm("mapa.shared::cluster.u32 %0, %0, %1;" : "+r"(address) : "r"(rank));
  return address;
}
__device__ __noinline__ u32 peek(u32 *p, u32 rank) { return *(u32 *)__cluster_map_shared_rank(p, rank); }

// Addresses go to and fro between the generic and the shared form. Half the threads leave early.
extern "C" __global__ void addresses(u32 *out) {
  __shared__ u32 mine[64];
  u32 t = threadIdx.x, rank = __clusterRelativeBlockRank(), other = (rank + t) % 4, *o = out + (blockIdx.x * 64 + t) * 6;
  mine[t] = blockIdx.x * 100 + t;
  ARRIVE(); WAIT();
  if (t & 1) return;
  u32 *there = (u32 *)__cluster_map_shared_rank(mine + t, other), before = remote(smem(mine) - 16, other);
  ASM("{ .reg .b64 a; cvt.u64.u32 a, %1; cvta.shared::cluster.u64 a, a; ld.u32 %0, [a]; }" : "=r"(o[0]) : "r"(remote(smem(there), 3 - other)));
  ASM("ld.shared::cluster.u32 %0, [%1 + 20];" : "=r"(o[1]) : "r"(before));
  ASM("ld.shared::cta.u32 %0, [%1];" : "=r"(o[2]) : "r"(remote(smem(there), rank)));
  o[3] = __cluster_query_shared_rank(there);
  ASM("{ .reg .pred p, q; isspacep.shared::cta p, %1; isspacep.shared::cluster q, %1; selp.u32 %0, 1, 0, p; @q add.u32 %0, %0, 2; }"
      : "=r"(o[4]) : "l"(there));
  o[5] = peek(mine + 63 - t, other);
  ARRIVE(); WAIT();
}

// One warp waits for the cluster before a barrier of the block, and the other after it.
extern "C" __global__ void apart(u32 *out) {
  __shared__ u32 mine[64];
  u32 t = threadIdx.x;
  mine[t] = blockIdx.x * 100 + t;
  ARRIVE();
  if (t < 32) WAIT();
  __syncthreads();
  if (t >= 32) WAIT();
  out[blockIdx.x * 64 + t] = peek(mine + t, __clusterRelativeBlockRank() ^ 1);
  ARRIVE(); WAIT();
}

// Each block sends to the next.
extern "C" __global__ void signals(u32 *out) {
  __shared__ __align__(16) u32 box[16], source[4];
  __shared__ u64 bar;
  u32 t = threadIdx.x, b = blockIdx.x, next = (__clusterRelativeBlockRank() + 1) % 4, done;
  box[t] = 5;
  if (t < 4) source[t] = b + 2 * t;
  if (t == 0) ASM("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], 16 + 16 + 16 * 4 + 16 * 4 + 8;" :: "r"(smem(&bar)));
  ARRIVE(); WAIT();
  u32 to = remote(smem(box), next), signal = remote(smem(&bar), next);
  ASM("red.async.relaxed.cluster.shared::cluster" SIGNAL ".min.s32 [%0 + 32], %1, [%2];" :: "r"(to), "r"(b - t), "r"(signal));
  ASM("red.async.relaxed.cluster.shared::cluster" SIGNAL ".inc.u32 [%0 + 36], 9, [%1];" :: "r"(to), "r"(signal));
  if (t == 7) {
    ASM("st.async" SIGNAL ".v4.b32 [%0], {%1, 1, 2, 3}, [%2];" :: "l"(__cluster_map_shared_rank(box, next)), "r"(b), "l"(__cluster_map_shared_rank(&bar, next)));
    ASM("cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNAL ".max.u32 [%0 + 16], [%1], 16, [%2];" :: "r"(to), "r"(smem(source)), "r"(signal));
    ASM("red.async.relaxed.cluster.shared::cluster" SIGNAL ".add.u64 [%0 + 40], %1, [%2];" :: "r"(to), "l"(0xffffffffull), "r"(signal));
  }
  do ASM("{ .reg .pred p; mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(smem(&bar)));
  while (!done);
  out[b * 16 + t] = box[t];
  ARRIVE(); WAIT();
}
