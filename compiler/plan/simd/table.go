package simd

import "github.com/ptxgo/ptxgo/compiler/ssa"

// FewEntries is the most that are best chosen among one by one.
const FewEntries = 4

// Permutes reports whether a permute of a table, of so many entries that lie scale bytes apart, beats a load for each lane.
func (b *Builder) Permutes(entries, scale int64, size int) bool {
	perVector := int64(b.PerVector(ssa.I32))
	most := 4 * perVector
	if b.FreeShuffles {
		most = perVector * perVector
	}
	length := TableLength(entries, scale, size)
	return size <= 4 && scale%int64(size) == 0 && length >= perVector && length <= most
}

// TableLength returns how many elements there are from a table's first to its last.
func TableLength(entries, scale int64, size int) int64 { return (entries-1)*scale/int64(size) + 1 }
