// nvcc -arch=sm_80 -ptx heat.cu

__constant__ float weights[3];

// diffuse advances the temperatures on a ring of n cells by one step.
__global__ void diffuse(float *next, const float *now, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    int left = i == 0 ? n - 1 : i - 1, right = i == n - 1 ? 0 : i + 1;
    next[i] = weights[0] * now[left] + weights[1] * now[i] + weights[2] * now[right];
}

// sum adds n values to *total. It needs blocks of 128 threads.
__global__ void __launch_bounds__(128) sum(float *total, const float *values, int n) {
    __shared__ float partial[128];
    int i = blockIdx.x * 128 + threadIdx.x;
    partial[threadIdx.x] = i < n ? values[i] : 0;
    for (int half = 64; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    }
    if (threadIdx.x == 0) atomicAdd(total, partial[0]);
}
