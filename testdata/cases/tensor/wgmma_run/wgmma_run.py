"""Writes this case and its neighbour: runs of wgmma that are long enough to become loops, and their answer from NumPy."""

import json
from pathlib import Path

import numpy as np

STEPS, SHARED = 130, 4096
random = np.random.default_rng(3)
memory = random.integers(-9, 10, SHARED).astype("i1")
starts = random.integers(0, 128, (STEPS, 2)) * 16
SUMS = "{" + ", ".join(f"%d{i}" for i in range(8)) + "}"


def factor(start, rows):
    """Without a swizzle, tiles of 8 rows of 16 bytes lie 128 bytes apart along a row, and 256 across."""
    row, k = np.ogrid[:rows, :32]
    return memory[start + row // 8 * 256 + k // 16 * 128 + row % 8 * 16 + k % 16].astype("i4")


def module(starts):
    lines = [f""".version 8.0
.target sm_90a
.address_size 64
.visible .entry run(.param .u64 from, .param .u64 to)
{{
.shared .align 128 .b8 tiles[{SHARED}];
.reg .b32 %r<9>, %d<8>;
.reg .b64 %from, %to, %base, %a, %b;
ld.param.u64 %from, [from];
ld.param.u64 %to, [to];
mov.u32 %r0, %tid.x;
mad.wide.u32 %from, %r0, 32, %from;
mad.wide.u32 %to, %r0, 32, %to;
mov.u32 %r1, tiles;
mad.lo.u32 %r2, %r0, 32, %r1;
ld.global.v4.u32 {{%d0, %d1, %d2, %d3}}, [%from];
ld.global.v4.u32 {{%d4, %d5, %d6, %d7}}, [%from+16];
st.shared.v4.u32 [%r2], {{%d0, %d1, %d2, %d3}};
st.shared.v4.u32 [%r2+16], {{%d4, %d5, %d6, %d7}};
fence.proxy.async;
bar.sync 0;
shr.u32 %r1, %r1, 4;
cvt.u64.u32 %base, %r1;
or.b64 %base, %base, 0x1000080000;
wgmma.fence.sync.aligned;"""]
    for step, (a, b) in enumerate(starts):
        lines.append(f"{{ .reg .pred keep; setp.ne.u32 keep, {step}, 2; add.u64 %a, %base, {a // 16}; add.u64 %b, %base, {b // 16}; "
                     f"wgmma.mma_async.sync.aligned.m64n16k32.s32.s8.s8 {SUMS}, %a, %b, keep; }}")
    lines.append("""wgmma.commit_group.sync.aligned;
wgmma.wait_group.sync.aligned 0;
add.u32 %d7, %d7, 1;
st.global.v4.u32 [%to], {%d0, %d1, %d2, %d3};
st.global.v4.u32 [%to+16], {%d4, %d5, %d6, %d7};
ret;
}
""")
    return "\n".join(lines)


def write(folder, starts, **expect):
    (folder / "run.ptx").write_text(module(starts))
    np.savez_compressed(folder / "inputs.npz", tiles=memory.view("u4"))
    launch = {"kernel": "run", "grid": [1, 1, 1], "block": [128, 1, 1], "args": [{"buffer": "tiles"}, {"buffer": "sums"}]}
    buffers = {"tiles": {"dtype": "u32", "count": SHARED // 4}, "sums": {"dtype": "s32", "count": 128 * 8}}
    for name, contents in ("launch", {"ptx": "run.ptx", "inputs": "inputs.npz", "buffers": buffers, "launches": [launch]}), ("expect", expect):
        (folder / f"{name}.json").write_text(json.dumps(contents, indent=2) + "\n")


here = Path(__file__).parent
write(here, starts, about="a run of wgmma that becomes a loop, in which one product drops the sums", producer="wgmma_run.py", oracle=True)
product = sum(factor(a, 64) @ factor(b, 16).T for a, b in starts[2:])
thread, i = np.ogrid[:128, :8]
sums = product[thread // 32 * 16 + thread % 32 // 4 + i // 2 % 2 * 8, i // 4 * 8 + thread % 4 * 2 + i % 2] + (i == 7)
np.savez_compressed(here / "expected.npz", sums=sums.astype("i4").ravel())

starts[100, 1] = SHARED - 256
write(here.parent / "wgmma_run_fault", starts, about="a wgmma in such a loop reads past shared memory, and is named by its own line",
      producer="../wgmma_run/wgmma_run.py", fails=["run.ptx:126", "shared memory"])
