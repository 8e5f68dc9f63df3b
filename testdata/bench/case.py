"""Writes a launch file and its inputs from NumPy arrays."""

import json
import shutil

import numpy as np

DTYPES = {
    "u8": "u1", "s8": "i1", "u16": "<u2", "s16": "<i2", "u32": "<u4", "s32": "<i4",
    "u64": "<u8", "s64": "<i8", "f16": "<f2", "bf16": "<u2", "f32": "<f4", "f64": "<f8",
}
POISON = 0xCD


def dtype_name(array):
    return next(name for name, code in DTYPES.items() if np.dtype(code) == array.dtype)


def dim3(value):
    dims = [value] if np.isscalar(value) else list(value)
    return [int(d) for d in dims] + [1] * (3 - len(dims))


class Case:
    """Collects buffers and launches. `input` and `output` return kernel arguments."""

    def __init__(self):
        self.buffers, self.launches, self.arrays, self.tolerances = {}, [], {}, {}

    def input(self, name, array, dtype=None, **keys):
        """Adds a buffer that starts as `array`; `keys` are further ones of the launch file."""
        self.arrays[name] = array = np.ascontiguousarray(array).ravel()
        self.buffers[name] = {"dtype": dtype or dtype_name(array), "count": array.size, **keys}
        return {"buffer": name}

    def output(self, name, dtype, count, fill=POISON):
        """Adds a buffer that starts as repeated `fill` bytes."""
        self.buffers[name] = {"dtype": dtype, "count": count, "fill": fill}
        return {"buffer": name}

    def launch(self, kernel, grid, block, *args, **keys):
        self.launches.append({"kernel": kernel, "grid": dim3(grid), "block": dim3(block), **keys, "args": args})

    def tolerance(self, name, rel=0.0, abs=0.0):
        self.tolerances[name] = {"rel": rel, "abs": abs}

    def save(self, folder, ptx):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ptx, folder / "kernel.ptx")
        np.savez(folder / "inputs.npz", **self.arrays)
        spec = {"ptx": "kernel.ptx", "inputs": "inputs.npz", "buffers": self.buffers, "launches": self.launches}
        (folder / "launch.json").write_text(json.dumps(spec, indent=2, default=lambda scalar: scalar.item()) + "\n")
