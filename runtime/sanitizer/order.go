package sanitizer

// This file stamps accesses, and says whether an earlier one is ordered before the one at hand.

import (
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// A record is an access: from the top, its time, its thread and its site. Zero is none.
// An asynchronous access has the top bit set, and the number of its [ticket] in place of a time.
type record uint64

const (
	timeShift           = threadBits + site.Bits
	asynchronous record = 1 << 63
)

func (t tick) record() record { return record(t) << timeShift }

func (r record) time() tick     { return tick(r &^ asynchronous >> timeShift) }
func (r record) thread() uint32 { return uint32(r>>site.Bits) % (1 << threadBits) }
func (r record) site() uint32   { return uint32(r) % (1 << site.Bits) }

// stamp returns the record of an access that a thread makes now.
func (b *block) stamp(thread, id uint32) record { return b.now | record(thread<<site.Bits|id) }

// A block takes times from the launch in spans of this many, so that a time also tells whose it is.
const span = 64

// advance starts a new time, and returns it. All that the block has done is before it.
func (b *block) advance() tick {
	if b.now += tick(1).record(); b.now.time()%span == 0 {
		b.takeSpan()
	}
	b.survey()
	return b.now.time()
}

func (b *block) takeSpan() {
	l := b.launch
	start := tick(len(l.owners)) * span
	if (start + span).record() >= asynchronous {
		panic(fault.New(fault.ErrLimit, "the launch synchronises more often than the sanitizer can count"))
	}
	l.spend(8)
	if l.owners = append(l.owners, b.agent); b.now != start.record() {
		b.since = start.record()
	}
	b.now = start.record()
}

// raiseFloor orders all that the block has done before all that it will do.
func (b *block) raiseFloor() {
	b.floor, b.warpFloors, b.hasWarpFloors = b.advance(), [maxWarps]tick{}, false
	b.survey()
}

// A gap is how far the thread of an earlier access is from the one at hand, if nothing orders the two.
// Within a block it grows with the highest bit in which their indexes differ.
type gap uint32

const (
	ordered   gap = 0
	inWarp    gap = 1<<digitBits - 1
	inBlock   gap = 1<<threadBits - 1
	inCluster gap = inBlock + 1
	inGrid    gap = inCluster + 1
	unsure    gap = inGrid + 1
)

// within is the widest gap in each scope.
var within = [...]gap{site.Weak: ordered, site.Block: inBlock, site.Cluster: inCluster, site.Device: inGrid}

// horizon is what can be told of an access from its time alone.
type horizon struct {
	since     record // all the times from here to now are the block's own
	settled   record // so many records from there on are below its floor
	unrelated record // so many are of threads that nothing has ordered since, or else this is 0
	strangers record // those below this are of other clusters, and nothing orders them
}

// survey brings the block's horizon up to date.
func (b *block) survey() {
	b.settled, b.unrelated, b.strangers = max(b.floor.record(), b.since)-b.since, 0, 0
	if !b.informed {
		b.strangers = b.cluster.start
	}
	if !b.informed && !b.hasWarpFloors {
		b.unrelated = b.now - b.since + tick(1).record()
	}
}

// glance returns the gap from an earlier access to one that the block is making, or unsure.
func (h *horizon) glance(earlier, access record) gap {
	switch age := earlier - h.since; {
	case age < h.settled || earlier == 0:
		return ordered
	case age < h.unrelated:
		return gap((earlier^access)>>site.Bits) & inBlock
	case earlier < h.strangers:
		return inGrid
	}
	return unsure
}

// gap is glance, but sure.
func (b *block) gap(earlier, access record) gap {
	if seen := b.glance(earlier, access); seen != unsure {
		return seen
	}
	return b.gapByClocks(earlier, access)
}

func (b *block) gapByClocks(earlier, access record) gap {
	if earlier&asynchronous != 0 {
		return b.gapFromAsync(earlier, access)
	}
	owner, time := b.launch.owners[earlier.time()/span], earlier.time()
	theirs, mine := earlier.thread(), access.thread()
	apart := b.apart(owner, theirs, mine)
	if owner == b.agent && time < b.floor || apart <= inWarp && time < b.warpFloors[mine/warpSize] ||
		b.informed && time < b.threads[mine].ordered.before(owner, theirs) {
		return ordered
	}
	return apart
}

// apart returns the gap between a thread of any block and one of this.
func (b *block) apart(owner agent, theirs, mine uint32) gap {
	switch {
	case owner == b.agent:
		return gap(theirs ^ mine)
	case owner-b.cluster.first < agent(len(b.cluster.blocks)):
		return inCluster
	}
	return inGrid
}

// lanesClock returns the node of the block that orders, beside its floors, all that some lanes of a warp did before a time.
func (b *block) lanesClock(warp, lanes uint32, time tick) *clock {
	return (&clock{floor: time}).under(b.warpFloors[warp], lanes).under(b.floor, 1<<warp)
}

// release returns what a thread is ordered after, with all that it has done itself.
func (b *block) release(thread uint32) *clock {
	own := b.lanesClock(thread/warpSize, 1<<(thread%warpSize), b.advance())
	return b.thread(thread).ordered.join(own.of(b.agent))
}
