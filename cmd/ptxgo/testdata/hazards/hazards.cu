// Kernels for the sanitizer. Each name starts with what it must report, or with clean. All run as 4 blocks of 64 threads.
// flip mirrors the roles of threads and blocks, so that each also runs in the opposite order.
//
//	nvcc -ptx -arch=sm_90a -lineinfo hazards.cu, with the folder taken out of .file
typedef unsigned u32;
typedef unsigned long long u64;
#define KERNEL(name) extern "C" __global__ void name(const u32 *in, u32 *out, u32 *scratch, u32 flip, u32 zero)
#define CLUSTER_KERNEL(name) KERNEL(__cluster_dims__(2, 1, 1) name)
#define T (threadIdx.x ^ (flip & 63))
#define B (blockIdx.x ^ (flip & 3))
#define G (B * 64 + T)
#define LANE (threadIdx.x % 32)
#define ASM(...) asm volatile(__VA_ARGS__ : "memory")
#define SHARED(p) "r"((u32)__cvta_generic_to_shared(p))
#define GLOBAL(p) "l"(__cvta_generic_to_global(p))
#define INLINE __device__ __forceinline__

// Barriers of blocks and warps.

template <int barrier> INLINE void exchange(const u32 *in, u32 *out, u32 flip, u32 partner) {
  __shared__ u32 s[64];
  s[T] = 0;
  __syncthreads();
  s[T] = in[G];
  if (barrier == 1) __syncwarp();
  if (barrier == 2) __syncwarp(0xffffu << (LANE & 16));
  if (barrier == 3) out[G] = __shfl_xor_sync(~0u, T, 1);
  out[G] = s[T ^ partner];
}
KERNEL(race_in_warp) { exchange<0>(in, out, flip, 1); }
KERNEL(clean_warp_barrier) { exchange<1>(in, out, flip, 17); }
KERNEL(race_past_warp_barrier) { exchange<1>(in, out, flip, 32); }
KERNEL(clean_half_warp) { exchange<2>(in, out, flip, 9); }
KERNEL(race_past_half_warp) { exchange<2>(in, out, flip, 16); }
KERNEL(race_past_shuffle) { exchange<3>(in, out, flip, 1); }

// Lanes 0 to 15 read, and one of them writes after a barrier that may leave out a single reader in the middle.
INLINE void manyReaders(u32 *out, u32 *scratch, u32 flip, u32 members) {
  if (T >= 32 || LANE >= 16) return;
  out[G] = scratch[B];
  if (members >> LANE & 1) __syncwarp(members);
  if (LANE == 15) scratch[B] = 5;
}
KERNEL(clean_many_readers) { manyReaders(out, scratch, flip, 0xffff); }
KERNEL(race_one_of_many_readers) { manyReaders(out, scratch, flip, 0xffbf); }

INLINE void named(const u32 *in, u32 *out, u32 flip, bool late) {
  __shared__ u32 s[32];
  if (T < 32) {
    s[T] = 1;
    ASM("bar.arrive 1, 64;" ::);
    if (late) s[T] = in[G];
  } else {
    ASM("bar.sync 1, 64;" ::);
    out[G] = s[T - 32];
  }
}
KERNEL(clean_named_barrier) { named(in, out, flip, false); }
KERNEL(race_after_arrival) { named(in, out, flip, true); }

// Values and widths.

KERNEL(race_between_blocks) { out[T] = in[G]; }
KERNEL(race_read_by_other_block) { u32 next = scratch[(G + 64) % 256]; __syncthreads(); scratch[G] = next + 1; }
KERNEL(clean_one_value) { scratch[0] = 7; out[G] = scratch[zero]; }
KERNEL(race_one_value_but_one) { scratch[0] = 7 + (G == 100); }
KERNEL(race_read_before_one_value) { if (G == 0) out[G] = scratch[zero]; scratch[0] = 7; }
KERNEL(race_cleared_by_other_block) { if (G == 0) *scratch = 3; __syncthreads(); *scratch = 7; }
INLINE void raiseFlag(u32 *out, u32 flip, u32 zero, bool barrier) {
  __shared__ u32 flags[2];
  if (T == 0) flags[0] = 0;
  if (barrier) __syncthreads();
  flags[zero] = 1;
  flags[0] = 1;
  __syncthreads();
  out[G] = flags[0];
}
KERNEL(clean_flag) { raiseFlag(out, flip, zero, true); }
KERNEL(race_flag_cleared_late) { raiseFlag(out, flip, zero, false); }
KERNEL(clean_bytes) { ((char *)scratch)[G] = in[G]; }
KERNEL(race_byte_in_vector) { if (G == 0) *(uint4 *)scratch = make_uint4(1, 2, 3, 4); else if (G == 70) ((char *)scratch)[9] = 9; }

// Atomics and fences.

KERNEL(clean_atomics) { atomicAdd(scratch + T % 4, in[G]); }
KERNEL(race_block_atomics) { atomicAdd_block(scratch, 1); }
KERNEL(clean_block_atomics) { atomicAdd_block(scratch + B, 1); }
KERNEL(race_count_read_early) {
  __shared__ u32 n;
  if (T == 0) n = 0;
  __syncthreads();
  atomicAdd(&n, 1);
  if (T == 63) out[G] = n;
}
KERNEL(clean_swap_loop) {
  for (u32 old = *scratch, guess = ~old; old != guess;) guess = old, old = atomicCAS(scratch, guess, guess * 3 + 1);
}

INLINE void fence(int scope) { if (scope == 1) __threadfence_block(); else if (scope == 2) __threadfence(); }
template <int before, int after> INLINE void lastBlock(const u32 *in, u32 *out, u32 *scratch, u32 flip) {
  __shared__ bool last;
  scratch[1 + G] = in[G];
  fence(before);
  __syncthreads();
  if (T == 0) last = atomicAdd(scratch, 1) == gridDim.x - 1;
  __syncthreads();
  if (!last) return;
  fence(after);
  out[T] = scratch[1 + T] + scratch[1 + 192 + T];
  if (T == 0) *scratch = 0;
}
KERNEL(clean_last_block) { lastBlock<2, 2>(in, out, scratch, flip); }
KERNEL(race_no_release) { lastBlock<0, 2>(in, out, scratch, flip); }
KERNEL(race_no_acquire) { lastBlock<2, 0>(in, out, scratch, flip); }
KERNEL(race_narrow_release) { lastBlock<1, 2>(in, out, scratch, flip); }
KERNEL(race_narrow_acquire) { lastBlock<2, 1>(in, out, scratch, flip); }

#define MESSAGE(name, sender, store, load, early) KERNEL(name) { \
  u32 seen = 0; \
  if (G == sender) { scratch[early ? 1 : 2] = 5; ASM(store ".u32 [%0], 1;" :: "l"(scratch)); scratch[early ? 2 : 1] = 6; } \
  if (G == 0) { while (!seen) ASM(load ".u32 %0, [%1];" : "=r"(seen) : "l"(scratch)); *out = scratch[1]; *scratch = 0; } }
MESSAGE(clean_message, 200, "st.release.gpu", "ld.acquire.gpu", true)
MESSAGE(clean_message_in_block, 40, "st.release.cta", "ld.acquire.cta", true)
MESSAGE(race_message_after_flag, 200, "st.release.gpu", "ld.acquire.gpu", false)
MESSAGE(race_relaxed_message, 200, "st.relaxed.gpu", "ld.acquire.gpu", true)
MESSAGE(race_message_out_of_scope, 200, "st.release.cta", "ld.acquire.cta", true)

// One lane waits for a flag, and a shuffle hands that on.
KERNEL(clean_acquire_by_one_lane) {
  u32 seen = 0;
  if (G == 200) { scratch[1] = 5; ASM("st.release.gpu.u32 [%0], 1;" :: "l"(scratch)); }
  if (G >= 32) return;
  if (LANE == 0) while (!seen) ASM("ld.acquire.gpu.u32 %0, [%1];" : "=r"(seen) : "l"(scratch));
  out[G] = scratch[__shfl_sync(~0u, seen, 0)];
}

INLINE void locked(u32 *scratch, u32 flip, int scope) {
  if (T % 16) return;
  while (atomicCAS(scratch, 0, 1)) {}
  fence(scope);
  scratch[1] += G;
  fence(scope);
  atomicExch(scratch, 0);
}
KERNEL(clean_lock) { locked(scratch, flip, 2); }
KERNEL(race_lock_without_fences) { locked(scratch, flip, 0); }

KERNEL(clean_volatile_warp) {
  __shared__ u32 s[96];
  s[T + 32] = 0;
  __syncthreads();
  if (T >= 32) return;
  s[T] = in[G];
  for (int d = 16; d; d /= 2) ((volatile u32 *)s)[T] += ((volatile u32 *)s)[T + d];
  if (T == 0) out[B] = s[0];
}

// The upper lanes of each warp read the next one's words, and the padding, and their sums are not used.
KERNEL(clean_volatile_warps) {
  __shared__ volatile u32 s[64 + 16];
  u32 sum = s[T] = in[G];
  for (int d = 16; d; d /= 2) s[T] = sum += s[T + d];
  if (T % 32 == 0) out[G] = sum;
}
KERNEL(clean_volatile_counter) {
  __shared__ u32 arrived;
  if (T == 0) arrived = 0;
  __syncthreads();
  scratch[G] = T;
  ASM("red.release.cta.shared.add.u32 [%0], 1;" :: SHARED(&arrived));
  while (*(volatile u32 *)&arrived < 64) {}
  __threadfence_block();
  out[G] = scratch[G ^ 33];
}
KERNEL(clean_volatile_message) {
  __shared__ volatile u32 s[2];
  if (T == 0) s[0] = 0;
  __syncthreads();
  if (T == 40) s[1] = 5, s[0] = 1;
  if (T == 0) { while (!s[0]) {} out[G] = s[1]; }
}

// Asynchronous copies.

template <int waitFor, bool barrier> INLINE void copies(const u32 *in, u32 *out, u32 flip, u32 stage, u32 partner) {
  __shared__ u32 s[2][64];
  for (int i = 0; i < 2; i++) ASM("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;" :: SHARED(&s[i][T]), GLOBAL(in + G));
  ASM("cp.async.wait_group %0;" :: "n"(waitFor));
  if (barrier) __syncthreads();
  out[G] = s[stage][T ^ partner];
}
KERNEL(clean_copy_awaited) { copies<1, true>(in, out, flip, 0, 32); }
KERNEL(clean_own_copy) { copies<0, false>(in, out, flip, 1, zero); }
KERNEL(race_copy_in_later_group) { copies<1, true>(in, out, flip, 1, zero); }
KERNEL(race_copy_of_another) { copies<0, false>(in, out, flip, 0, 32); }

INLINE void await(u64 *bar) {
  for (u32 done = 0; !done;) ASM("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p; }" : "=r"(done) : SHARED(bar));
}
INLINE void bulk(const u32 *in, u32 *out, u32 flip, u32 waiters, bool drains) {
  __shared__ __align__(16) u32 s[64];
  __shared__ u64 bar;
  if (T == 0) ASM("mbarrier.init.shared.b64 [%0], 1;" :: SHARED(&bar));
  __syncthreads();
  if (T == 0) {
    ASM("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;" :: SHARED(&bar));
    ASM("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 256, [%2];" :: SHARED(s), GLOBAL(in), SHARED(&bar));
  }
  if (T < waiters) await(&bar);
  s[T]++;
  __syncthreads();
  if (T == 0) ASM("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256; cp.async.bulk.commit_group;" :: GLOBAL(out + B * 64), SHARED(s));
  if (T == 0 && drains) ASM("cp.async.bulk.wait_group.read 0;" ::);
  __syncthreads();
  ASM("st.shared.u32 [%0], 0;" :: SHARED(s + T));
}
KERNEL(clean_bulk_copies) { bulk(in, out, flip, 64, true); }
KERNEL(race_bulk_load) { bulk(in, out, flip, 63, true); }
KERNEL(race_bulk_source_reused) { bulk(in, out, flip, 64, false); }

// Clusters.

INLINE void peers(const u32 *in, u32 *out, u32 flip, bool waits) {
  __shared__ u32 s[64];
  s[T] = 0;
  ASM("barrier.cluster.arrive; barrier.cluster.wait;" ::);
  s[T] = in[G];
  if (waits) ASM("barrier.cluster.arrive; barrier.cluster.wait;" ::); else __syncthreads();
  out[G] = ((u32 *)__cluster_map_shared_rank(s, __clusterRelativeBlockRank() ^ 1))[T];
  ASM("barrier.cluster.arrive; barrier.cluster.wait;" ::);
}
CLUSTER_KERNEL(clean_cluster) { peers(in, out, flip, true); }
CLUSTER_KERNEL(race_in_cluster) { peers(in, out, flip, false); }

// Memory that was never written. Only the first half of s is.

#define HALF_SET __shared__ u32 s[64]; if (T < 32) s[T] = T; __syncthreads(); u32 x = ((volatile u32 *)s)[T]
KERNEL(unset_branch) { HALF_SET; if (x) atomicAdd(scratch, 1); }
KERNEL(unset_address) { HALF_SET; out[G] = in[x % 64]; }
KERNEL(unset_float) { HALF_SET; ((float *)out)[G] = __uint_as_float(x) * zero; }
KERNEL(unset_shuffled) { HALF_SET; x = __shfl_xor_sync(~0u, x, 1); out[G] = x; }
KERNEL(clean_unset_selected) { HALF_SET; out[G] = T < 32 + zero ? x : 0; }
KERNEL(clean_unset_masked) { HALF_SET; out[G] = (x << 8 | 5) & (0xff + zero); }
KERNEL(clean_unset_copied) { HALF_SET; __syncthreads(); s[T ^ 32] = x; __syncthreads(); if (T >= 32) out[G] = s[T]; }
KERNEL(unset_copied) { HALF_SET; __syncthreads(); s[T ^ 32] = x; __syncthreads(); if (T < 32) out[G] = s[T]; }
KERNEL(unset_in_later_block) { __shared__ u32 s[64]; if (B != 2) s[T] = in[G]; __syncthreads(); out[G] = s[T ^ 1]; }
KERNEL(unset_byte) { __shared__ u32 s[64]; ((char *)s)[4 * T] = 1; out[G] = ((volatile u32 *)s)[T]; }
KERNEL(unset_bins) { __shared__ u32 s[4]; atomicAdd(s + T % 4, 1); __syncthreads(); out[G] = s[T % 4]; }
KERNEL(clean_bits_set_by_atomics) { __shared__ u32 s; atomicOr(&s, 1 << T % 8); __syncthreads(); out[G] = s & 0xff; }
KERNEL(unset_dynamic) { extern __shared__ u32 dynamic[]; out[G] = dynamic[T]; }

__device__ __noinline__ u32 depth(u32 x, u32 n) { return n ? depth(x + 1, n - 1) * 3 + depth(x, n / 2) : x; }
KERNEL(unset_through_calls) { HALF_SET; out[G] = depth(x, 2 + zero); }
KERNEL(clean_calls) { HALF_SET; x = depth(x, 2 + zero); if (T < 32) out[G] = x; }

INLINE void local(const u32 *in, u32 *out, u32 flip, u32 count) {
  u32 a[16];
  for (u32 i = 0; i < count; i++) a[i] = in[i];
  out[G] = a[T % 16];
}
KERNEL(clean_local) { local(in, out, flip, 16 + zero); }
KERNEL(unset_local) { local(in, out, flip, G == 130 ? 2 : 16 + zero); }

INLINE void heap(u32 *out, u32 flip, u32 index) {
  u32 *p = (u32 *)malloc(8);
  p[0] = G;
  out[G] = p[index];
  free(p);
}
KERNEL(clean_heap) { heap(out, flip, zero); }
KERNEL(unset_heap) { heap(out, flip, zero + 1); }

// Only rows 0 to 7 of A are set, and they give the first two sums of each lane.
INLINE void product(u32 *out, u32 flip, bool lowerRows) {
  __shared__ u32 s[2][64];
  s[0][T] = 0x3c003c00;
  u32 upper = s[0][T], lower = ((volatile u32 *)s[1])[T];
  float d[4];
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%4}, {%6,%6,%6,%6};"
               : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3]) : "r"(upper), "r"(lower), "f"(0.f));
  out[G] = lowerRows ? d[2] : d[0] + d[1];
}
KERNEL(clean_product_padding) { product(out, flip, false); }
KERNEL(unset_product) { product(out, flip, true); }

// Neighbouring variables.

__constant__ u32 first[8] = {1}, second[8] = {2};
INLINE void neighbours(u32 *out, u32 flip, bool other, int offset) {
  __shared__ u32 a[64], b[64], c[64];
  a[T] = b[T] = c[T] = T;
  __syncthreads();
  out[G] = a[T ^ 1] + (other ? c : b)[T + offset] + c[T ^ 1];
}
KERNEL(clean_either_variable) { neighbours(out, flip, T % 2, zero); }
KERNEL(stray_before) { neighbours(out, flip, T % 2, zero - 2); }
KERNEL(stray_far) { neighbours(out, flip, false, zero + 64); }
KERNEL(stray_constant) { out[G] = first[T % 9] + second[T % 8]; }
KERNEL(stray_constant_offset) { ASM("ld.const.u32 %0, [first+32];" : "=r"(out[G]) :); out[G] += second[T % 8]; }

// Masks of collectives.

KERNEL(mask_without_self) { out[G] = __ballot_sync(0xffff + zero, in[G]); }
KERNEL(mask_lane_elsewhere) { if (LANE != 0) __syncwarp(); __syncthreads(); }
KERNEL(mask_shuffle_from_absent) { u32 x = in[G]; if (LANE < 16) x += __shfl_down_sync(0xffff, x, 8); out[G] = x; }
KERNEL(clean_absent_unused) { u32 x = in[G]; if (LANE < 16) x += __shfl_down_sync(0xffff, x, 8); if (LANE < 8) out[G] = x; }
