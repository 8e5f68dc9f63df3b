"""Codes of 4 bits, decoded through a table and by a product."""

BOUND = 1.5


def build(case, rng, easy):
    y, codes = case.input("y", rng.random(1 << 15, "f4")), case.input("codes", rng.integers(1 << 31, size=1 << 15, dtype="i4"))
    levels = case.input("levels", rng.random(16, "f4"))
    for _ in range(64):
        case.launch("k", 128, 256, y, codes, levels)
