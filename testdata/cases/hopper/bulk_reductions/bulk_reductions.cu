typedef unsigned u32;
#define REDUCE(buffer, operation) \
  asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group." operation " [%0], [%1], %2;" \
               :: "l"(__cvta_generic_to_global(buffer)), "r"((u32)__cvta_generic_to_shared(staged + from++ * 8)), "r"(size) : "memory")

// Each operation takes the next 32 bytes of `in`, and reduces them into the next 32 of `out`.
extern "C" __global__ void k(const u32 *in, u32 *out, u32 size) {
  __shared__ __align__(16) u32 staged[96];
  staged[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  if (threadIdx.x != 33) return;
  u32 from = 0;
  REDUCE(out, "xor.b64"); REDUCE(out + 8, "and.b32"); REDUCE(out + 16, "inc.u32"); REDUCE(out + 24, "dec.u32");
  REDUCE(out + 32, "min.s32"); REDUCE(out + 40, "max.u64"); REDUCE(out + 48, "min.s64"); REDUCE(out + 56, "add.f32");
  REDUCE(out + 64, "add.f64"); REDUCE(out + 72, "add.noftz.f16"); REDUCE(out + 80, "min.f16"); REDUCE(out + 88, "max.bf16");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}
