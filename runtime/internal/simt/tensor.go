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
	var tile tensormap.Tile
	place := t.readMap(line, &tile.Map, tensorMap, rank, c0, c1, c2, c3, c4)
	held, spanned := tile.Extent(&place)
	tile.Open(shared, t.tileAt(line, shared, spanned, true))
	t.transfer(Writes, shared, spanned, 1, 0)
	for run := range tile.Runs(&place) {
		span, _ := t.tensorSpan(line, run, false)
		t.transfer(Reads, run.Address, run.Size, run.Count, run.Stride)
		tile.Put(run, span)
	}
	return uint32(held)
}

// TensorStore copies a box from shared memory, or reduces it into the tensor. The operation is a [tensormap.Operation].
func (t *Thread) TensorStore(line int, shared, tensorMap uint64, operation, rank, c0, c1, c2, c3, c4 uint32) {
	var tile tensormap.Tile
	place := t.readMap(line, &tile.Map, tensorMap, rank, c0, c1, c2, c3, c4)
	_, spanned := tile.Extent(&place)
	tile.Open(shared, t.tileAt(line, shared, spanned, false))
	t.transfer(Reads, shared, spanned, 1, 0)
	var combine tensormap.Combiner
	how := Writes
	if op := tensormap.Operation(operation); op != tensormap.Copy {
		var err error
		how = Reduces
		if combine, err = tile.Element.Combiner(op); err != nil {
			t.badTensorMap(line, tensorMap, err)
		}
	}
	for run := range tile.Runs(&place) {
		span, w := t.tensorSpan(line, run, true)
		t.transfer(how, run.Address, run.Size, run.Count, run.Stride)
		for i := uint64(0); i < run.Count && span != nil; i++ {
			if combine == nil {
				copy(span[i*run.Stride:], tile.Get(run, i))
			} else {
				reduceRow(&w, run.Address+i*run.Stride, tile.Get(run, i), tile.Element.Size(), combine)
			}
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

// readMap makes m a checked copy of a map, which no other thread can change, and returns the place of the box.
func (t *Thread) readMap(line int, m *tensormap.Map, addr uint64, rank, c0, c1, c2, c3, c4 uint32) tensormap.Place {
	*m.Bytes() = *t.tensorMapAt(line, addr, false)
	place := tensormap.Place{Corner: [...]int32{int32(c0), int32(c1), int32(c2), int32(c3), int32(c4)}, Gathers: rank == 0}
	switch err := m.Check(); {
	case err != nil:
		t.badTensorMap(line, addr, err)
	case place.Gathers && (m.LastAxis != 1 || m.Box[1] != 1):
		t.badTensorMap(line, addr, errors.New("to gather or scatter, it needs 2 dimensions and a box of one row"))
	case !place.Gathers && rank != uint32(m.LastAxis)+1:
		t.badTensorMap(line, addr, fmt.Errorf("it has %d dimensions, but the instruction has %d", m.LastAxis+1, rank))
	}
	return place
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

// tensorSpan returns the bytes of the tensor that some rows cover, if any, and the region that they are in.
func (t *Thread) tensorSpan(line int, run tensormap.Run, write bool) ([]byte, memory.Window) {
	if run.Size == 0 {
		return nil, memory.Window{}
	}
	w := t.regionOf(line, "rows of the tensor that a tensor map describes", memory.Access{Address: run.Address, Size: run.Span(), Write: write}, 1)
	return unsafe.Slice((*byte)(w.At(run.Address)), run.Span()), w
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
