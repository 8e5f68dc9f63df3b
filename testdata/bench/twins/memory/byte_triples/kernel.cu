// hard.ptx: nvcc -ptx -arch=sm_80
// easy.ptx: nvcc -ptx -arch=sm_80 -DEASY
#define KERNEL extern "C" __global__ void

KERNEL k(unsigned char *__restrict__ pixels, const float *__restrict__ heat, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float h = heat[i];
  for (int channel = 0; channel < 3; channel++) {
#ifdef EASY
    pixels[channel * n + i] = h * (80 * channel + 90);
#else
    pixels[3 * i + channel] = h * (80 * channel + 90);
#endif
  }
}
