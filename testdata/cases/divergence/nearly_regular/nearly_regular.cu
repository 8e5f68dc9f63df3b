// Indices that are regular in most groups of threads and not in all.
#define KERNEL(name) extern "C" __global__ void name(int w, int h, int d, const int *a, const unsigned char *b, int *out)
#define X (int)(blockIdx.x * blockDim.x + threadIdx.x)
#define Y (int)(blockIdx.y * blockDim.y + threadIdx.y)

// Rows share their loads, and the last ones of a block may be outside.
KERNEL(product) {
    if (X >= w || Y >= h) return;
    int sum = 0;
    for (int k = 0; k < d; k++) sum += a[Y * d + k] * a[k * w + X];
    out[Y * w + X] = sum;
}

KERNEL(divided) {
    if (X >= w * h || Y > 0) return;
    int x = X % w, y = X / w;
    out[X] = a[y * (w + 3) + max(x - 1, 0)] + a[y % d] * b[X / 100 * 7 + X % 100];
}

// Only some of the weights fit in 16 bits.
KERNEL(clamped) {
    if (X >= w || Y >= h) return;
    int sum = 0;
    for (int i = -d; i <= d; i++) sum += b[Y * w + min(max(X + i, 0), w - 1)] * (a[i + d] * 9 - 40000);
    out[Y * w + X] = sum;
}

// The lanes that copy nothing would be past the end of the buffer.
KERNEL(short_table) {
    __shared__ int table[8];
    if (threadIdx.x < d && threadIdx.y == 0) table[threadIdx.x] = a[4000 - d + threadIdx.x];
    __syncthreads();
    if (X < w && Y < h) out[Y * w + X] = table[X % d];
}
