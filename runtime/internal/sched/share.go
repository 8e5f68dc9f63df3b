package sched

import (
	"slices"
	"sync/atomic"
)

// share is a run of blocks that one worker starts on, and that the others turn to once theirs are done.
// From launch to launch a worker thus gets much the same blocks, and finds their data in its cache.
type share struct {
	_    [64]byte // keeps the counter off other cache lines
	next atomic.Uint64
	end  uint64
}

// divide shares out the blocks from first on. No other worker may be at the job yet.
func (j *Job) divide(first, parts uint64) {
	j.shares = slices.Grow(j.shares[:0], int(parts))[:parts]
	for i := range j.shares {
		s := &j.shares[i]
		s.next.Store(first)
		first += (j.blocks - first) / (parts - uint64(i))
		s.end = first
	}
}

// A worker takes this fraction of what is left of a share. Chunks thus start long, which keeps
// neighbouring blocks on one core, and end short, so that the workers finish together.
const chunksPerShare = 4

func (j *Job) chunkSize(left uint64) uint64 { return max(left/chunksPerShare, j.shortest) }

// claim takes the next blocks of the first share from home on that has any: as many as size
// asks for, given how many are left there, up to most. It takes none if the launch is over.
func (j *Job) claim(home int, most uint64, size func(left uint64) uint64) (first, count uint64) {
	for i := range j.shares {
		s := &j.shares[(home+i)%len(j.shares)]
		next := s.next.Load()
		if next >= s.end || j.Stopped() {
			continue
		}
		count = min(size(s.end-next), most)
		if first = s.next.Add(count) - count; first < s.end {
			return first, min(count, s.end-first)
		}
	}
	return 0, 0
}
