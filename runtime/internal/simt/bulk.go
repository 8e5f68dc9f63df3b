package simt

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// This file holds the bulk copies, which are done at once. All their addresses are generic.

// bulkUnit divides the addresses and the size of a bulk copy.
const bulkUnit = 16

// BulkCopy is cp.async.bulk, without the signal that it is complete.
func (t *Thread) BulkCopy(line int, to, from uint64, size uint32) {
	copy(t.bulk(line, to, size, true), t.bulk(line, from, size, false))
}

// BulkCheck faults if BulkCopy would. It lets a bulk reduction go on an element at a time.
func (t *Thread) BulkCheck(line int, to, from uint64, size uint32) {
	t.bulk(line, to, size, true)
	t.bulk(line, from, size, false)
}

func (t *Thread) bulk(line int, addr uint64, size uint32, write bool) []byte {
	a := memory.Access{Address: addr, Size: uint64(size), Write: write}
	if (a.Address|a.Size)%bulkUnit != 0 {
		e := fault.New(fault.ErrMisaligned, "%v is a bulk copy, whose address and size must be multiples of %d", a, bulkUnit)
		e.Address = addr
		t.raise(line, e)
	}
	if size == 0 {
		return nil
	}
	w := t.region(line, a)
	return unsafe.Slice((*byte)(w.At(addr)), size)
}
