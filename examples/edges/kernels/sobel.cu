// nvcc -arch=sm_80 -ptx sobel.cu

// sobel writes the strength of the edge at each pixel of a grey image.
__global__ void sobel(unsigned char *out, const unsigned char *in, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    auto at = [&](int dx, int dy) -> int {
        return in[min(max(y + dy, 0), height - 1) * width + min(max(x + dx, 0), width - 1)];
    };
    int gx = at(1, -1) + 2 * at(1, 0) + at(1, 1) - at(-1, -1) - 2 * at(-1, 0) - at(-1, 1);
    int gy = at(-1, 1) + 2 * at(0, 1) + at(1, 1) - at(-1, -1) - 2 * at(0, -1) - at(1, -1);
    out[y * width + x] = min(abs(gx) + abs(gy), 255);
}
