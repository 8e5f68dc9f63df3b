"""Vectors whose increment is a parameter that turns out to be 1, as in BLAS, and a constant."""

BOUND = 1.5


def build(case, rng, easy):
    y, x = case.input("y", rng.random(1 << 15, "f4")), case.input("x", rng.random(1 << 15, "f4"))
    for _ in range(64):
        case.launch("k", 128, 256, y, x, {"s32": 1})
