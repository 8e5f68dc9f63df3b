package simt

import (
	"encoding/binary"
	"errors"
	"fmt"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/atomics"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
	"github.com/ptxgo/ptxgo/runtime/internal/tensormap"
)

// This file holds the copies through a tensor map, which are done at once. All their addresses are generic.
// They take the number of dimensions that the instruction names, or 0 if it gathers or scatters four rows, and five coordinates.

// TensorLoad copies a box to shared memory, and returns how many bytes that was.
func (t *Thread) TensorLoad(line int, shared, tensorMap uint64, rank, c0, c1, c2, c3, c4 uint32) uint32 {
	m, place := t.tensorBox(line, tensorMap, rank, c0, c1, c2, c3, c4)
	held, spanned := m.Extent(&place)
	tile, tensor := tensormap.Tile{Map: &m, Address: shared, Bytes: t.tileAt(line, shared, spanned, true)}, memory.Window{}
	for row := range m.Rows(&place) {
		tile.Put(row, t.tensorRow(line, row, false, &tensor))
	}
	return uint32(held)
}

// TensorStore copies a box from shared memory, or reduces it into the tensor. The operation is a [tensormap.Operation].
func (t *Thread) TensorStore(line int, shared, tensorMap uint64, operation, rank, c0, c1, c2, c3, c4 uint32) {
	m, place := t.tensorBox(line, tensorMap, rank, c0, c1, c2, c3, c4)
	_, spanned := m.Extent(&place)
	tile, tensor := tensormap.Tile{Map: &m, Address: shared, Bytes: t.tileAt(line, shared, spanned, false)}, memory.Window{}
	var combine tensormap.Combiner
	if op := tensormap.Operation(operation); op != tensormap.Copy {
		var err error
		if combine, err = m.Element.Combiner(op); err != nil {
			t.badTensorMap(line, tensorMap, err)
		}
	}
	for row := range m.Rows(&place) {
		if to := t.tensorRow(line, row, true, &tensor); combine == nil {
			copy(to, tile.Get(row))
		} else {
			reduceRow(&tensor, row.Address, tile.Get(row), m.Element.Size(), combine)
		}
	}
}

// TensorMapReplace is tensormap.replace. The field is a [tensormap.Field].
func (t *Thread) TensorMapReplace(line int, tensorMap uint64, field, axis uint32, value uint64) {
	at := t.tensorMapAt(line, tensorMap, true)
	var m tensormap.Map
	*m.Bytes() = *at
	m.Replace(tensormap.Field(field), axis, value)
	*at = *m.Bytes()
}

// tensorBox returns a checked copy of a map, which no other thread can change.
func (t *Thread) tensorBox(line int, addr uint64, rank, c0, c1, c2, c3, c4 uint32) (m tensormap.Map, place tensormap.Place) {
	*m.Bytes() = *t.tensorMapAt(line, addr, false)
	place = tensormap.Place{Corner: [...]int32{int32(c0), int32(c1), int32(c2), int32(c3), int32(c4)}, Gathers: rank == 0}
	switch err := m.Check(); {
	case err != nil:
		t.badTensorMap(line, addr, err)
	case place.Gathers && (m.LastAxis != 1 || m.Box[1] != 1):
		t.badTensorMap(line, addr, errors.New("to gather or scatter, it needs 2 dimensions and a box of one row"))
	case !place.Gathers && rank != uint32(m.LastAxis)+1:
		t.badTensorMap(line, addr, fmt.Errorf("it has %d dimensions, but the instruction has %d", m.LastAxis+1, rank))
	}
	return m, place
}

func (t *Thread) badTensorMap(line int, addr uint64, cause error) {
	e := fault.New(fault.ErrTrap, "the tensor map at %#x is invalid: %v", addr, cause)
	e.Address = addr
	t.raise(line, e)
}

func (t *Thread) tensorMapAt(line int, addr uint64, write bool) *[tensormap.Size]byte {
	a := memory.Access{Address: addr, Size: tensormap.Size, Write: write}
	w := t.regionOf(line, "a tensor map", a, tensormap.Alignment)
	return (*[tensormap.Size]byte)(w.At(addr))
}

func (t *Thread) tileAt(line int, addr, size uint64, write bool) []byte {
	w := t.regionOf(line, "the box of a tensor map", memory.Access{Address: addr, Size: size, Write: write}, tensormap.SharedAlignment)
	return unsafe.Slice((*byte)(w.At(addr)), size)
}

// tensorRow returns the part of a row that is in the tensor. It keeps the region that it finds in w, for the next row.
func (t *Thread) tensorRow(line int, row tensormap.Row, write bool, w *memory.Window) []byte {
	if row.Size == 0 {
		return nil
	}
	if !w.Holds(row.Address, row.Size) {
		*w = t.regionOf(line, "a row of the tensor that a tensor map describes", memory.Access{Address: row.Address, Size: row.Size, Write: write}, 1)
	}
	return unsafe.Slice((*byte)(w.At(row.Address)), row.Size)
}

// regionOf returns the region that a is in. Its faults say what the access was for.
func (t *Thread) regionOf(line int, what string, a memory.Access, alignment uint64) memory.Window {
	w, ok := t.find(a)
	if ok && a.Address%alignment == 0 {
		return w
	}
	e := fault.New(fault.ErrMisaligned, "%v is not at a multiple of %d", a, alignment)
	if e.Address = a.Address; !ok {
		e = t.explain(a)
	}
	e.Detail = what + ": " + e.Detail
	t.raise(line, e)
	return w
}

// reduceRow updates each element from addr on, atomically.
func reduceRow(w *memory.Window, addr uint64, operands []byte, size uint64, combine tensormap.Combiner) {
	for ; len(operands) > 0; addr, operands = addr+size, operands[size:] {
		var bytes [8]byte
		copy(bytes[:], operands[:size])
		operand := binary.LittleEndian.Uint64(bytes[:])
		// The first try guesses zero, and so is the load.
		for old, done := uint64(0), false; !done; {
			seen := compareSwap(w, addr, size, old, combine(old, operand))
			old, done = seen, seen == old
		}
	}
}

func compareSwap(w *memory.Window, addr, size, want, value uint64) uint64 {
	switch size {
	case 2:
		return uint64(compareSwap16(w, addr, uint16(want), uint16(value)))
	case 4:
		return uint64(atomics.CompareSwap32(w.At(addr), uint32(want), uint32(value)))
	}
	return atomics.CompareSwap64(w.At(addr), want, value)
}
