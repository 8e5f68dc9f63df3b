"""A graph whose degrees follow a power law, and one with as many edges spread evenly."""

import numpy as np

BOUND = 3


def build(case, rng, easy):
    nodes = 1 << 17
    ends = np.minimum(rng.zipf(1.8, nodes), 500).cumsum()
    starts = np.linspace(0, ends[-1], nodes + 1) if easy else np.append(0, ends)
    case.launch("k", nodes // 256, 256, case.input("starts", starts.astype("i4")), case.input("neighbours", rng.integers(0, nodes, ends[-1], "i4")),
                case.input("rank", rng.random(nodes, "f4")), case.output("out", "f32", nodes))
