#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)

// The table "clipped" has fewer entries than the mask allows.
extern "C" __global__ void look_up(const unsigned *keys, const unsigned *words, const short *clipped, unsigned *out) {
    __shared__ signed char bytes[256];
    bytes[threadIdx.x] = words[threadIdx.x];
    __syncthreads();
    unsigned key = keys[THREAD];
    out[THREAD] = words[key >> 24] ^ bytes[key >> 16 & 255] ^ clipped[key & 31] ^ (words + 200)[((int)key << 16) >> 28];
}

extern "C" __global__ void resample(int n, float start, float scale, const float *src, float *dst) {
    if (THREAD < n) {
        int at = (int)fmaf(THREAD, scale, start);
        dst[THREAD] = src[at] - src[at + 1];
    }
}
