// hard.ptx: nvcc -ptx -arch=sm_80
// easy.ptx: nvcc -ptx -arch=sm_80 -DEASY
#define KERNEL extern "C" __global__ void

KERNEL k(const float4 *keys, float *scores, int rows, int pitch) {
#ifdef EASY
  pitch = 8;
#endif
  int t = threadIdx.x;
  float s = 0;
#pragma unroll 1
  for (int first = 0; first < rows; first += 16) {
    float4 key = keys[(first + t / 8) * pitch + t % 8];
    s += key.x * key.y + key.z * key.w;
  }
  scores[blockIdx.x * 128 + t] = s;
}
