#define ASM(...) asm volatile(__VA_ARGS__)
#define FLOAT4(v) "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)

// The texture is 4 x 4 x 12, and serves as twelve layers and as two cube maps.
extern "C" __global__ void k(cudaTextureObject_t texture, const float4 *at, float *out, unsigned *facts) {
  float4 p = at[threadIdx.x], v;
  float *o = out + threadIdx.x * 16;
  int layer = p.w, x = p.x, y = p.y;
  o[0] = tex1DLayered<float>(texture, p.x, layer);
  o[1] = tex2DLayered<float>(texture, p.x, p.y, layer);
  o[2] = texCubemap<float>(texture, p.x - 2, p.y - 2, p.z);
  o[3] = texCubemapLayeredLod<float>(texture, p.x - 2, p.y - 2, p.z, layer % 3, 1.5f);
  o[4] = tex3DGrad<float>(texture, p.x, p.y, p.w, p, p);
  ASM("tex.a2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}], {-1, %8};" : FLOAT4(v) : "l"(texture), "r"(layer), "f"(p.x), "f"(p.y), "r"(layer % 3));
  o[5] = v.x;
  ASM("tex.a2d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}], {1, -2};" : FLOAT4(v) : "l"(texture), "r"(layer), "r"(x), "r"(y));
  o[6] = v.x;
  ASM("tex.level.2d.v4.f32.s32 {%0, %1, %2, %3}, [%4, {%5, %6}], 0;" : FLOAT4(v) : "l"(texture), "r"(x), "r"(y));
  o[7] = v.x;
  ASM("tld4.r.a2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}], {1, -1};" : FLOAT4(v) : "l"(texture), "r"(layer), "f"(p.x), "f"(p.y));
  *(float4 *)(o + 8) = v;
  ASM("{ .reg .b32 a, b; .reg .b16 r, g; .reg .pred p; tex.2d.v2.f16x2.f32 {a, b}|p, [%3, {%4, %5}]; mov.b32 {r, g}, a;"
      "cvt.f32.f16 %0, r; cvt.f32.f16 %1, g; selp.f32 %2, 1.0, 0.0, p; }" : "=f"(o[12]), "=f"(o[13]), "=f"(o[14]) : "l"(texture), "f"(p.x), "f"(p.y));
  ASM("tld4.r.cube.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6, %7, %7}];" : FLOAT4(v) : "l"(texture), "f"(p.x - 2), "f"(p.y - 2), "f"(p.z));
  o[15] = v.y;
#define QUERY(i, what) ASM("txq." what ".b32 %0, [%1];" : "=r"(facts[i]) : "l"(texture))
  if (threadIdx.x == 0) {
    QUERY(0, "width"); QUERY(1, "depth"); QUERY(2, "normalized_coords"); QUERY(3, "filter_mode"); QUERY(4, "addr_mode_1");
  }
}
