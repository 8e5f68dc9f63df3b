"""A histogram that is counted in global memory, and in each block's shared memory first."""

BOUND = 1.5
WORKERS = 2


def build(case, rng, easy):
    bins, x = case.input("bins", rng.integers(9, size=256, dtype="u4")), case.input("x", rng.integers(256, size=1 << 22, dtype="u1"))
    case.launch("k", 256, 256, bins, x, {"s32": 1 << 22})
