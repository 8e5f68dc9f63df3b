package lowermem

// Where each lane has several words side by side, it moves them as one short vector, its row, and rows are transposed.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// RowElements is how many 4-byte elements make a row.
const RowElements = 4

// formsRows reports whether count elements are whole rows.
func formsRows(elem ssa.Elem, count int) bool { return count%RowElements == 0 && elem.Size() == 4 }

// isDenseRows reports whether the rows of each vector's worth of lanes leave no gap, and are best moved as whole vectors.
func (a access) isDenseRows(elem ssa.Elem, count int) bool {
	if !a.FreeShuffles || count != RowElements || elem.Size() != 4 || a.Offsets == nil {
		return false
	}
	for offsets := range slices.Chunk(a.Offsets, a.rowsPerVector()) {
		if !ssa.AreSpaced(offsets, int64(count*elem.Size())) {
			return false
		}
	}
	return true
}

func (a access) rowsPerVector() int { return a.PerVector(ssa.I32) / RowElements }

// sharesRows reports whether so many lanes have each row that shuffling those is less work than loading it for each.
func (a access) sharesRows() bool {
	return a.Offsets != nil && len(distinct(a.Offsets))*RowElements <= a.Lanes
}

func distinct(offsets []int64) []int64 { return slices.Compact(slices.Sorted(slices.Values(offsets))) }

func (a access) hasStride(bytes int) bool {
	stride, ok := a.Stride()
	return ok && stride == int64(bytes)
}

// loadRows loads a row for each lane, and returns the columns.
func (a access) loadRows(lanes laneAddress, elem ssa.Elem, offset int64) [][]*ssa.Value {
	row := func(lane int) *ssa.Value {
		base, shift := lanes(lane)
		return a.Load(elem.Type().Vector(RowElements), elem, base, shift+offset)
	}
	columns := make([][]*ssa.Value, RowElements)
	for first := 0; first < a.Lanes; first += a.PerVector(ssa.I32) {
		var rows [RowElements]*ssa.Value
		for i := range rows {
			rows[i] = a.fromRows(func(j int) *ssa.Value { return row(first + i + j*RowElements) })
		}
		for i, column := range a.transpose(rows) {
			columns[i] = append(columns[i], column)
		}
	}
	return columns
}

// storeRows stores a vector of each column, whose lane 0 is the group's lane first.
func (a access) storeRows(first int, elem ssa.Elem, offset int64, columns [RowElements]*ssa.Value) {
	for k, rows := range a.transpose(columns) {
		parts := []*ssa.Value{rows}
		for parts[0].Type.Lanes() > RowElements {
			parts = a.Halves(parts)
		}
		for i, row := range parts {
			base, shift := a.addressOf(first + k + i*RowElements)
			a.Store(elem, base, shift+offset, row)
		}
	}
}

// fromRows returns the vector that is made of as many rows as it takes.
func (a access) fromRows(row func(i int) *ssa.Value) *ssa.Value {
	parts := make([]*ssa.Value, a.rowsPerVector())
	for i := range parts {
		parts[i] = row(i)
	}
	for len(parts) > 1 {
		parts = a.Join(parts)
	}
	return parts[0]
}

// transpose transposes each square matrix whose rows lie at the same place in the four vectors.
func (a access) transpose(rows [RowElements]*ssa.Value) [RowElements]*ssa.Value {
	lanes := rows[0].Type.Lanes()
	inRows := func(x, y *ssa.Value, from [RowElements]int) *ssa.Value {
		return a.Shuffle(x, y, func(i int) int { return from[i%RowElements] + i/RowElements*RowElements })
	}
	lows, highs := [...]int{0, lanes, 1, lanes + 1}, [...]int{2, lanes + 2, 3, lanes + 3}
	p, q := inRows(rows[0], rows[1], lows), inRows(rows[2], rows[3], lows)
	r, s := inRows(rows[0], rows[1], highs), inRows(rows[2], rows[3], highs)
	lows, highs = [...]int{0, 1, lanes, lanes + 1}, [...]int{2, 3, lanes + 2, lanes + 3}
	return [...]*ssa.Value{inRows(p, q, lows), inRows(p, q, highs), inRows(r, s, lows), inRows(r, s, highs)}
}
