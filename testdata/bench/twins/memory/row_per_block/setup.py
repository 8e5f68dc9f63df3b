"""A block that strides along a row of a matrix too large for the cache, and one whose warps each take a part in order."""

import numpy as np

BOUND = 1.5


def build(case, rng, easy):
    w, order = case.input("w", rng.standard_normal(4096 * 4096, "f4")), case.input("order", np.arange(4096, dtype="i4"))
    case.launch("k", 4096, 256, w, case.output("sums", "f32", 4096 * 256), order, {"s32": 4096})
