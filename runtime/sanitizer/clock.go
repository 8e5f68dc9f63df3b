package sanitizer

import "math/bits"

// tick is a time. Only those of one agent can be compared.
type tick uint64

// agent is a block or an mbarrier: something that counts its own time. They are numbered from 1.
type agent uint32

// A clock says of each thread of each agent that its accesses before some time are ordered. Nil says that of none.
//
// It is an immutable trie whose last two levels are warps and lanes, so that one node can speak for a whole block or warp.
type clock struct {
	floor   tick   // holds for everything below the node
	present uint32 // a bit for each part
	parts   []*clock
}

const (
	digitBits  = 5
	threadBits = 2 * digitBits
	agentBits  = 5 * digitBits
	digitMask  = 1<<digitBits - 1
)

// before returns the time before which c orders the accesses of a thread.
func (c *clock) before(a agent, thread uint32) (t tick) {
	key := uint64(a)<<threadBits | uint64(thread)
	for shift := agentBits + threadBits - digitBits; c != nil; shift -= digitBits {
		t = max(t, c.floor)
		c = c.part(1 << (key >> max(shift, 0) & digitMask))
	}
	return t
}

func (c *clock) part(bit uint32) *clock {
	if c.present&bit == 0 {
		return nil
	}
	return c.parts[bits.OnesCount32(c.present&(bit-1))]
}

// under returns the node that has c as each of some parts.
func (c *clock) under(floor tick, present uint32) *clock {
	parts := make([]*clock, bits.OnesCount32(present))
	for i := range parts {
		parts[i] = c
	}
	return &clock{floor, present, parts}
}

// of returns the whole clock that has c as the node of an agent.
func (c *clock) of(a agent) *clock {
	for range agentBits / digitBits {
		c, a = c.under(0, 1<<(a&digitMask)), a>>digitBits
	}
	return c
}

// join returns what c and other order between them. If that is no more than one of them does, it is that one,
// so that clocks which have met stay shared, and the next join costs only as much as they have changed.
func (c *clock) join(other *clock) *clock {
	if c == nil || c == other {
		return other
	}
	if other == nil {
		return c
	}
	floor, present := max(c.floor, other.floor), uint32(0)
	isC, isOther := floor == c.floor, floor == other.floor
	parts := make([]*clock, 0, 1<<digitBits)
	for rest := c.present | other.present; rest != 0; rest &= rest - 1 {
		bit := rest & -rest
		mine, theirs := c.part(bit), other.part(bit)
		joined := mine.join(theirs)
		if joined.parts == nil && joined.floor <= floor {
			joined = nil
		} else {
			present, parts = present|bit, append(parts, joined)
		}
		isC, isOther = isC && joined == mine, isOther && joined == theirs
	}
	switch {
	case isC:
		return c
	case isOther:
		return other
	}
	return &clock{floor, present, append([]*clock(nil), parts...)}
}

// scopes counts those that an order can have.
const scopes = 3

// knowledge is what a thread is ordered after, and the two halves of a synchronisation through a fence that it may have in hand.
// Barriers hand on all three, so one thread may fence, and another of its block write or read the flag.
type knowledge struct {
	ordered  *clock
	fenced   [scopes]*clock // what its latest fence of at least each scope would release through a strong write
	observed [scopes]*clock // what a fence of at least each scope would acquire from its strong reads
}

func (k *knowledge) add(other *knowledge) {
	if *k == *other {
		return
	}
	k.ordered = k.ordered.join(other.ordered)
	k.fenced, k.observed = joinEach(k.fenced, other.fenced), joinEach(k.observed, other.observed)
}

func joinEach(a, b [scopes]*clock) (joined [scopes]*clock) {
	for i := range joined {
		if i > 0 && a[i] == a[i-1] && b[i] == b[i-1] {
			joined[i] = joined[i-1]
		} else {
			joined[i] = a[i].join(b[i])
		}
	}
	return joined
}
