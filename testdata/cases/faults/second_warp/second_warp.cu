// The chain is long enough for two warps to run at once.
extern "C" __global__ void k(const float *x, float *y) {
    float v = x[threadIdx.x];
    for (int i = 0; i < 12; i++) v = sqrtf(v + 1.0f);
    y[threadIdx.x] = v;
}
