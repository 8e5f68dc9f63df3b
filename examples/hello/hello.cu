// nvcc -arch=sm_80 -ptx hello.cu

#include <cstdio>

extern "C" __global__ void hello(int *squares) {
    int i = threadIdx.x;
    squares[i] = i * i;
    printf("hello from thread %d\n", i);
}
