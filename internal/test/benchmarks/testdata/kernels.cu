// Kernels for timing. kernels.ptx is: nvcc -O3 -arch=sm_80 -ptx kernels.cu

typedef unsigned char uchar;
typedef unsigned int uint;

static __device__ __forceinline__ float warp_sum(float v) {
    for (int step = 16; step > 0; step /= 2) v += __shfl_xor_sync(~0u, v, step);
    return v;
}

// The largest scores of each column, kept sorted in a local array.
extern "C" __global__ void best_eight(int n, int count, int keep, const float *__restrict__ scores, float *__restrict__ best) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float top[16];
    for (int k = 0; k < keep; k++) top[k] = -1.0f;
    for (int j = 0; j < count; j++) {
        float x = scores[j * n + i];
        for (int k = 0; k < keep; k++) {
            float held = top[k];
            top[k] = fmaxf(held, x);
            x = held < x ? held : x;
        }
    }
    for (int k = 0; k < keep; k++) best[k * n + i] = top[k];
}

// Sorts each block of 512 keys in shared memory.
extern "C" __global__ void bitonic_block(uint *__restrict__ keys) {
    __shared__ uint tile[512];
    uint t = threadIdx.x;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    tile[t] = keys[i];
    __syncthreads();
    for (uint size = 2; size <= 512; size *= 2) {
        for (uint gap = size / 2; gap > 0; gap /= 2) {
            uint other = t ^ gap;
            if (other > t) {
                uint a = tile[t], b = tile[other];
                if ((a > b) == ((t & size) == 0)) tile[t] = b, tile[other] = a;
            }
            __syncthreads();
        }
    }
    keys[i] = tile[t];
}

// Prefix sums within each block, by doubling.
extern "C" __global__ void block_prefix(int n, const int *__restrict__ src, int *__restrict__ dst) {
    __shared__ int sums[2][256];
    int t = threadIdx.x, from = 0;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    sums[0][t] = i < n ? src[i] : 0;
    __syncthreads();
    for (int gap = 1; gap < 256; gap *= 2) {
        sums[1 - from][t] = t >= gap ? sums[from][t] + sums[from][t - gap] : sums[from][t];
        from = 1 - from;
        __syncthreads();
    }
    if (i < n) dst[i] = sums[from][t];
}

// A matrix times a vector, where each thread walks its own row.
extern "C" __global__ void gemv_rows(int rows, int cols, const float *__restrict__ a, const float *__restrict__ x, float *__restrict__ y) {
    int row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row >= rows) return;
    float sum = 0.0f;
    for (int k = 0; k < cols; k++) sum = fmaf(a[row * cols + k], x[k], sum);
    y[row] = sum;
}

// A matrix product with no tiles.
extern "C" __global__ void matmul_plain(int n, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c) {
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n || col >= n) return;
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum = fmaf(a[row * n + k], b[k * n + col], sum);
    c[row * n + col] = sum;
}

// The assignment step of k-means.
extern "C" __global__ void nearest_centre(int n, int centres, int dims, const float *__restrict__ points, const float *__restrict__ at, int *__restrict__ label) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    float best = INFINITY;
    int which = 0;
    for (int c = 0; c < centres; c++) {
        float sum = 0.0f;
        for (int d = 0; d < dims; d++) {
            float gap = points[d * n + i] - at[c * dims + d];
            sum = fmaf(gap, gap, sum);
        }
        if (sum < best) best = sum, which = c;
    }
    label[i] = which;
}

// A walk in the plane, driven by xorshift.
extern "C" __global__ void random_walk(int steps, int *__restrict__ escapes) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    uint state = (uint)i * 2654435761u + 1u;
    float x = 0.0f, y = 0.0f;
    int count = 0;
    for (int s = 0; s < steps; s++) {
        state ^= state << 13, state ^= state >> 17, state ^= state << 5;
        x += (float)(int)(state & 0xffff) - 32767.5f, y += (float)(int)(state >> 16) - 32767.5f;
        if (fmaf(x, x, y * y) > 4e10f) x = y = 0.0f, count++;
    }
    escapes[i] = count;
}

// Bilinear scaling of an image of byte triples.
extern "C" __global__ void resize_rgb(int from_width, int from_height, int width, int height, const uchar *__restrict__ src, uchar *__restrict__ dst) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= width * height) return;
    int x = (int)i % width, y = (int)i / width;
    int fx = x * 256 * (from_width - 1) / width, fy = y * 256 * (from_height - 1) / height;
    int wx = fx & 255, wy = fy & 255;
    int at = ((fy >> 8) * from_width + (fx >> 8)) * 3;
    for (int c = 0; c < 3; c++) {
        int top = src[at + c] * (256 - wx) + src[at + 3 + c] * wx;
        int bottom = src[at + from_width * 3 + c] * (256 - wx) + src[at + from_width * 3 + 3 + c] * wx;
        dst[i * 3 + c] = (uchar)((top * (256 - wy) + bottom * wy) >> 16);
    }
}

// Layer normalisation, with a warp for each row.
extern "C" __global__ void row_norm(int cols, const float *__restrict__ src, const float *__restrict__ gain, float *__restrict__ dst) {
    int start = (blockIdx.y * blockDim.y + threadIdx.y) * cols;
    float sum = 0.0f, squares = 0.0f;
    for (int c = threadIdx.x; c < cols; c += 32) {
        float x = src[start + c];
        sum += x, squares = fmaf(x, x, squares);
    }
    float mean = warp_sum(sum) / cols, scale = rsqrtf(warp_sum(squares) / cols - mean * mean + 1e-5f);
    for (int c = threadIdx.x; c < cols; c += 32) dst[start + c] = (src[start + c] - mean) * scale * gain[c];
}

// A gated activation over float4, striding over the grid.
extern "C" __global__ void silu_gate(int n, const float4 *__restrict__ gate, const float4 *__restrict__ up, float4 *__restrict__ out) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        float4 g = gate[i], u = up[i];
        out[i] = make_float4(u.x * g.x / (1.0f + expf(-g.x)), u.y * g.y / (1.0f + expf(-g.y)),
                             u.z * g.z / (1.0f + expf(-g.z)), u.w * g.w / (1.0f + expf(-g.w)));
    }
}

// A binary search for each key.
extern "C" __global__ void sorted_search(int n, int size, const int *__restrict__ table, const int *__restrict__ keys, int *__restrict__ places) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int key = keys[i], low = 0, high = size;
    while (low < high) {
        int middle = (low + high) / 2;
        if (table[middle] < key) low = middle + 1; else high = middle;
    }
    places[i] = low;
}

// A stencil of doubles with clamped edges, marching along z.
extern "C" __global__ void wave3d(int nx, int ny, int nz, const double *__restrict__ u, double *__restrict__ v) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= nx || y >= ny) return;
    int west = max((int)x - 1, 0), east = min((int)x + 1, nx - 1), south = max((int)y - 1, 0), north = min((int)y + 1, ny - 1);
    for (int z = 1; z < nz - 1; z++) {
        int plane = z * nx * ny, i = plane + y * nx + x;
        double around = u[plane + y * nx + west] + u[plane + y * nx + east] + u[plane + south * nx + x] + u[plane + north * nx + x] + u[i - nx * ny] + u[i + nx * ny];
        v[i] = fma(0.125, around, 0.25 * u[i]);
    }
}
