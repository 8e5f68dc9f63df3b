extern "C" __global__ void k(unsigned rank) {
  __shared__ unsigned mine[32];
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
  *(unsigned *)__cluster_map_shared_rank(mine + threadIdx.x, blockIdx.x == 3 && threadIdx.x == 5 ? rank : 0) = 1;
  __cluster_barrier_arrive();
  __cluster_barrier_wait();
}
