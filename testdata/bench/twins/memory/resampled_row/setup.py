"""Linear interpolation at an index that is found in floats, and at the thread's own."""

BOUND = 3


def build(case, rng, easy):
    y, x = case.input("y", rng.random(1 << 15, "f4")), case.input("x", rng.random(1 << 16, "f4"))
    for _ in range(64):
        case.launch("k", 128, 256, y, x, {"f32": 0.7})
