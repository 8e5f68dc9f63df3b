"""Searches with a stack, of which one in twenty is long: scattered among the short ones, and all together."""

import numpy as np

BOUND = 2


def build(case, rng, easy):
    n = 1 << 15
    limits = np.where(rng.random(n) < 0.05, 0.75 + rng.random(n) / 5, rng.random(n) / 4).astype("f4")
    keys = case.input("keys", rng.random(2048, "f4") * 0.99)
    case.launch("k", n // 256, 256, keys, case.input("limits", np.sort(limits) if easy else limits), case.output("out", "s32", n), {"s32": 1024})
