"""Eight threads to a row of a tile, with a pitch that only the launch knows, and with a constant one."""

BOUND = 2


def build(case, rng, easy):
    keys = case.input("keys", rng.standard_normal(1024 * 32, "f4"))
    case.launch("k", 256, 128, keys, case.output("scores", "f32", 256 * 128), {"s32": 1024}, {"s32": 8})
