"""Pixels of three bytes, stored together and in a plane for each channel."""

BOUND = 2


def build(case, rng, easy):
    pixels, heat = case.input("pixels", rng.integers(9, size=3 << 15, dtype="u1")), case.input("heat", rng.random(1 << 15, "f4"))
    for _ in range(64):
        case.launch("k", 128, 256, pixels, heat, {"s32": 1 << 15})
