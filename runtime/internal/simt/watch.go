package simt

// This file is what the sanitizer needs of the runtime. It is reached only through Kernel.Watch,
// so a program with no checked code does not link it.

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// Watcher checks one grid. One goroutine must run all its blocks.
type Watcher interface {
	Enter(*Thread) BlockWatcher
	Findings() []*fault.Error
}

// BlockWatcher checks one block.
type BlockWatcher interface {
	// Transfer is told of each run of bytes that a copy through a tensor map is about to reach.
	Transfer(t *Thread, how Transfer, addr, size uint64)
	Leave()
}

// Transfer is what a copy does to some memory.
type Transfer uint8

// The transfers.
const (
	Reads Transfer = iota
	Writes
	Reduces
)

// Watched calls run, which runs the grid of a checked kernel, and makes what is found the launch's fault.
// A fault that ended the grid comes last, since the findings may well explain it.
func (l *Launch) Watched(run func()) {
	l.watcher = l.Kernel.Watch(l)
	run()
	findings := l.watcher.Findings()
	if l.watcher = nil; len(findings) == 0 {
		return
	}
	if l.fault != nil {
		findings, l.fault = append(findings, l.fault), nil
	}
	findings[0].More = findings[1:]
	l.stop(findings[0])
}

// transfer tells any watcher of so many runs of bytes, a stride apart.
func (t *Thread) transfer(how Transfer, addr, size, count, stride uint64) {
	for i := uint64(0); i < count && t.Watcher != nil; i++ {
		t.Watcher.Transfer(t, how, addr+i*stride, size)
	}
}

// Bytes returns the memory at a generic address, or nil if the thread cannot read it all.
func (t *Thread) Bytes(addr, size uint64) []byte {
	w, ok := t.find(memory.Access{Address: addr, Size: size})
	if !ok {
		return nil
	}
	return unsafe.Slice((*byte)(w.At(addr)), size)
}

// Locate returns the buffer that a global address is in, as a [fault.Error] describes it.
func (t *Thread) Locate(addr uint64) (buffer string, argument int, offset int64) {
	e := t.explain(memory.Access{Address: addr, Size: 1})
	return e.Buffer, e.Argument, e.Offset
}
