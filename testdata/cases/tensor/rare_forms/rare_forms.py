"""Writes this case: a kernel for each rare form of a matrix product, and its answer from NumPy."""

import json
from fractions import Fraction

import numpy as np

random = np.random.default_rng(8)
kernels, launches, buffers, inputs, expected = [], [], {}, {}, {}
G, T = np.arange(32) // 4, np.arange(32) % 4


def small(*shape):
    return random.integers(-3, 4, shape)


def encode(x, kind):
    if kind == "bf16":
        return (x.astype("f4").view("u4") >> 16).astype("u2")
    if kind == "e5m2":
        return (x.astype("f2").view("u2") >> 8).astype("u1")
    if kind == "b1":
        return np.packbits(x.astype("u1"), axis=-1, bitorder="little")
    return x.astype({"f16": "f2", "tf32": "f4", "f32": "f4", "f64": "f8", "s8": "i1", "u8": "u1", "s32": "i4"}[kind])


def words(x):
    return np.ascontiguousarray(x).view("u4")


def factor_registers(x, stack):
    """The registers of each lane for 8 or 16 encoded rows."""
    w = x.view("u8") if x.itemsize == 8 else words(x)
    return np.stack([w[G + 8 * (r % stack), T + 4 * (r // stack)] for r in range(w.size // 32)], 1)


def sum_registers(x):
    """The registers of each lane for encoded sums, 16 rows to a warp."""
    lanes = [np.stack([w[G + 8 * (i // 2 % 2), 8 * (i // 4) + 2 * T + i % 2] for i in range(w.size // 32)], 1)
             for w in np.split(x, len(x) // 16)]
    return words(np.concatenate(lanes))


def names(prefix, count, first=0):
    return "{" + ", ".join(f"{prefix}{first + i}" for i in range(count)) + "}"


def add(name, threads, body, arrays, answer):
    """Adds a kernel whose registers p0, p1 and so on point at the arrays, and out at the answer."""
    arrays = [words(a).ravel() for a in arrays + [answer]]
    pointers = [f"p{i}" for i in range(len(arrays) - 1)] + ["out"]
    for pointer, array in zip(pointers, arrays):
        buffers[f"{name}_{pointer}"] = {"dtype": "u32", "count": array.size}
        (expected if pointer == "out" else inputs)[f"{name}_{pointer}"] = array
    lines = [".reg .b32 tid, i, word, s, a<16>, b<16>, c<128>, d<8>;", ".reg .b64 p<3>, out, at, da, db;",
             ".reg .f64 fa<4>, fb<2>, fc<4>;", ".reg .pred more;", "mov.u32 tid, %tid.x;"]
    lines += [f"ld.param.u64 {p}, [{p}_param];" for p in pointers] + body + ["ret;"]
    params = ", ".join(f".param .u64 {p}_param" for p in pointers)
    kernels.append(f".entry {name}({params})\n{{\n" + "".join(f"\t{line}\n" for line in lines) + "}\n")
    launches.append({"kernel": name, "grid": [1, 1, 1], "block": [threads, 1, 1],
                     "args": [{"buffer": f"{name}_{p}"} for p in pointers]})


def move(op, prefix, count, pointer, size=4):
    """Loads or stores each thread's own registers."""
    form = "ld.global.b{0} {1}, [at+{2}];" if op == "ld" else "st.global.b{0} [at+{2}], {1};"
    return [f"mad.wide.u32 at, tid, {count * size}, {pointer};"] + [form.format(8 * size, f"{prefix}{i}", i * size) for i in range(count)]


def mma(name, modifiers, kinds, a, b, c, d):
    registers = [factor_registers(encode(a, kinds[1]), 2), factor_registers(encode(b, kinds[2]), 1), sum_registers(encode(c, kinds[3]))]
    size = 8 if kinds[0] == "f64" else 4
    prefixes = ["fa", "fb", "fc"] if size == 8 else ["a", "b", "c"]
    counts = [r[0].nbytes // size for r in registers]
    lists = [names(p, n) for p, n in zip(prefixes, counts)]
    body = sum((move("ld", p, n, f"p{i}", size) for i, (p, n) in enumerate(zip(prefixes, counts))), [])
    body.append(f"mma.sync.aligned.{modifiers}.{'.'.join(kinds)} {lists[2]}, {', '.join(lists)};")
    add(name, 32, body + move("st", prefixes[2], counts[2], "out", size), registers, sum_registers(encode(d, kinds[0])))


def rounded_down(x):
    return float(x) if Fraction(float(x)) <= x else np.nextafter(float(x), -np.inf)


def directed():
    a, b, c = random.normal(size=(16, 8)), random.normal(size=(8, 8)), random.normal(size=(16, 8))
    d = c.copy()
    for m, n, k in np.ndindex(16, 8, 8):
        d[m, n] = rounded_down(Fraction(a[m, k]) * Fraction(b[n, k]) + Fraction(d[m, n]))
    mma("rounding_down", "m16n8k8.row.col.rm", ["f64"] * 4, a, b, c, d)


def place(memory, start, matrix, width, transposed):
    """Lays encoded rows out in shared memory, and returns their descriptor less the address of that memory."""
    s, (lines, depth) = matrix.itemsize, matrix.shape
    leading, stride = (128, 256) if width == 0 else (16 * width, 8 * width)
    x, k = np.indices((lines, depth))
    if width == 0:
        p = x // 8 * stride + k * s // 16 * leading + (k % 8 * 16 + x % 8 * 2 if transposed else x % 8 * 16 + k * s % 16)
    elif transposed:
        p = k // 8 * stride + k % 8 * width + x * s // width * leading + x * s % width
    else:
        p = x // 8 * stride + x % 8 * width + k * s
    p ^= p >> 3 & max(width - 16, 0)
    memory.view(matrix.dtype)[(start + p) // s] = matrix
    return start >> 4 | leading >> 4 << 16 | stride >> 4 << 32 | {0: 0, 128: 1, 64: 2, 32: 3}[width] << 62


def wgmma(name, modifiers, kinds, a, b, c, d, width, transposed=False, rest=""):
    memory = np.zeros(8192 + -(-len(b) // 64) * 64 * max(width, 32), "u1")
    descriptors = [place(memory, start, encode(x, kinds[1]), width, transposed) for start, x in ((0, a), (8192, b))]
    sums = sum_registers(encode(c, kinds[0]))
    count = sums.shape[1]
    body = [f".shared .align 1024 .b8 memory[{memory.size}];", "shl.b32 i, tid, 2;", "mov.u32 s, memory;", "copy:",
            "mad.wide.u32 at, i, 1, p0;", "ld.global.b32 word, [at];", "add.u32 a0, s, i;", "st.shared.b32 [a0], word;",
            "add.u32 i, i, 512;", f"setp.lt.u32 more, i, {memory.size};", "@more bra copy;", "fence.proxy.async;", "bar.sync 0;",
            "shr.u32 s, s, 4;", "cvt.u64.u32 at, s;", f"add.u64 da, at, {descriptors[0]:#x};", f"add.u64 db, at, {descriptors[1]:#x};"]
    body += move("ld", "c", count, "p1") + [
        "wgmma.fence.sync.aligned;", f"wgmma.mma_async.sync.aligned.{modifiers} {names('c', count)}, da, db, 1{rest};",
        "wgmma.commit_group.sync.aligned;", "wgmma.wait_group.sync.aligned 0;"]
    add(name, 128, body + move("st", "c", count, "out"), [memory, sums], sum_registers(encode(d, kinds[0])))


def wmma(name, product, shape, kinds, a, b, c, d):
    """Multiplies with the default strides: A by rows, and the others by columns."""
    counts = [{"f16": 8, "b1": 1}[kinds[1]]] * 2 + [x.size // (64 if kind == "f16" else 32) for x, kind in ((c, kinds[2]), (d, kinds[0]))]
    lists = [names(p, n) for p, n in zip("abcd", counts)]
    add(name, 32, [
        f"wmma.load.a.sync.aligned.row.{shape}.{kinds[1]} {lists[0]}, [p0];",
        f"wmma.load.b.sync.aligned.col.{shape}.{kinds[1]} {lists[1]}, [p1];",
        f"wmma.load.c.sync.aligned.col.{shape}.{kinds[2]} {lists[2]}, [p2];",
        f"wmma.mma{product.format('.sync.aligned.row.col.' + shape)} {lists[3]}, {', '.join(lists[:3])};",
        f"wmma.store.d.sync.aligned.col.{shape}.{kinds[0]} [out], {lists[3]};",
    ], [encode(a, kinds[1]), encode(b, kinds[1]), encode(c.T, kinds[2])], encode(d.T, kinds[0]))


def operands(m, n, k):
    a, b, c = small(m, k), small(n, k), small(m, n)
    return a, b, c, a @ b.T + c


directed()
mma("bytes_to_halves", "m16n8k16.row.col", ["f16", "e5m2", "e5m2", "f16"], *operands(16, 8, 16))

for width, n in ((32, 24), (64, 40), (128, 72)):
    wgmma(f"transposed_{width}", f"m64n{n}k16.f32.bf16.bf16", ["f32", "bf16"], *operands(64, n, 16), width, True, ", -1, -1, 1, 1")
wgmma("swizzled_32", "m64n16k8.f32.tf32.tf32", ["f32", "tf32"], *operands(64, 16, 8), 32, rest=", 1, 1")
a, b, c, _ = operands(64, 8, 32)
wgmma("swizzled_64", "m64n8k32.f16.e5m2.e5m2", ["f16", "e5m2"], a, b, c, c - a @ b.T, 64, rest=", 1, -1")
c = np.where(c < 0, -2**31 - c, 2**31 - 1 - c)
wgmma("saturating", "m64n8k32.satfinite.s32.s8.s8", ["s32", "s8"], a, b, c, np.clip(a @ b.T + c, -2**31, 2**31 - 1), 128)
a, b, c = small(64, 256) & 1, small(24, 256) & 1, small(64, 24)
wgmma("bits", "m64n24k256.s32.b1.b1.and.popc", ["s32", "b1"], a, b, c, a @ b.T + c, 0)

wmma("halves_to_singles", "{}.f32.f16", "m8n32k16", ["f32", "f16", "f16"], *operands(8, 32, 16))
wmma("singles_to_halves", "{}.f16.f32", "m32n8k16", ["f16", "f16", "f32"], *operands(32, 8, 16))
a, b, c = small(8, 128) & 1, small(8, 128) & 1, small(8, 8)
wmma("differing_bits", ".xor.popc{}.s32.b1.b1.s32", "m8n8k128", ["s32", "b1", "s32"], a, b, c, (a[:, None] ^ b).sum(2) + c)

with open("rare_forms.ptx", "w") as f:
    f.write(".version 8.7\n.target sm_90a\n.address_size 64\n\n" + "\n".join(kernels))
with open("launch.json", "w") as f:
    json.dump({"ptx": "rare_forms.ptx", "inputs": "inputs.npz", "buffers": buffers, "launches": launches}, f, indent=1)
np.savez_compressed("inputs.npz", **inputs)
np.savez_compressed("expected.npz", **expected)
