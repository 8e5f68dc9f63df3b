// Rows of a sparse matrix with wild indices between them, which only a trip too many would follow.
extern "C" __global__ void sum_rows(const int *starts, const int *ends, const int *columns, const unsigned *x, unsigned *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sum = 0;
  for (int i = starts[row], end = ends[row]; i < end; i++) sum = 3 * sum + x[columns[i]];
  y[row] = sum;
}
