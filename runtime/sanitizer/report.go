package sanitizer

// This file words the findings. Each is reported once in a launch, however many threads and addresses share it.

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// maxFindings is as many of one kind as are worth reading. One mistake in an unrolled loop can make hundreds.
const maxFindings = 10

// finding is what makes one distinct.
type finding struct {
	kind            error
	line, otherLine int
}

// isNew reports whether a finding that involves two sites is yet to be reported.
func (l *launch) isNew(kind error, id, other uint32) bool {
	if l.counts[kind] == maxFindings {
		return false
	}
	a, b := l.sites[id].Line, l.sites[other].Line
	f := finding{kind, min(a, b), max(a, b)}
	was := l.reported[f]
	l.reported[f] = true
	return !was
}

func (b *block) report(thread, id uint32, e *fault.Error) {
	l := b.launch
	e.Place = l.place(b.agent, thread, id)
	at := len(l.findings)
	if e.Kind == fault.ErrRace { // Races come first, since a read that comes too early also finds its memory unset.
		at = l.counts[e.Kind]
	}
	l.findings = slices.Insert(l.findings, at, e)
	l.counts[e.Kind]++
}

func (l *launch) place(owner agent, thread, id uint32) fault.Place {
	return fault.Place{Line: l.sites[id].Line, Block: l.places[owner].Array(), Thread: l.Block.Position(uint64(thread)).Array()}
}

func describe(s *site.Site) string {
	name := [...]string{site.Load: "load", site.Store: "store", site.Update: "atomic", site.Exchange: "atomic"}[s.Kind]
	switch {
	case s.Queue != site.Synchronous:
		return "asynchronous " + name
	case s.Volatile:
		return "volatile " + name
	case s.Scope == site.Block:
		return "block-scoped " + name
	case s.Scope == site.Cluster:
		return "cluster-scoped " + name
	}
	return name
}

// locate returns a fault that says which variable or buffer a generic address is in, and those words.
func (b *block) locate(t *simt.Thread, kind error, addr uint64) (e *fault.Error, where string) {
	e = &fault.Error{Kind: kind, Address: addr}
	if home, offset := b.sharedAt(t, addr); home == nil {
		e.Buffer, e.Argument, e.Offset = t.Locate(addr)
	} else if v := b.launch.variableAt(offset, false); v != nil {
		e.Buffer, e.Offset = name(v), int64(offset-v.Start)
	} else {
		e.Buffer, e.Offset = "shared memory", int64(offset)
	}
	if e.Argument != 0 {
		return e, fmt.Sprintf("byte %d of argument %d (%s)", e.Offset, e.Argument, e.Buffer)
	}
	return e, fmt.Sprintf("byte %d of %s", e.Offset, e.Buffer)
}

func (l *launch) variableAt(addr uint32, isConstant bool) *site.Variable {
	for _, i := range l.kernel.Variables {
		if v := &l.variables[i]; v.Constant == isConstant && addr-v.Start < v.Size {
			return v
		}
	}
	return nil
}

func name(v *site.Variable) string {
	if v.Constant {
		return "constant variable " + v.Name
	}
	return "shared variable " + v.Name
}

func (b *block) reportRace(t *simt.Thread, addr uint64, earlier, access record) {
	l := b.launch
	if !l.isNew(fault.ErrRace, access.site(), earlier.site()) {
		return
	}
	e, where := b.locate(t, fault.ErrRace, addr)
	e.Detail = fmt.Sprintf("nothing orders this %s at %s with the %s", describe(&l.sites[access.site()]), where, describe(&l.sites[earlier.site()]))
	e.Other = l.place(l.owner(earlier), earlier.thread(), earlier.site())
	b.report(access.thread(), access.site(), e)
}

// reportUnset reports a use of a value that has an origin. The address is for a store to a buffer.
func (b *block) reportUnset(t *simt.Thread, id, origin uint32, addr uint64) {
	l := b.launch
	kind, source := fault.ErrUninitialised, "memory that was never written, read by the "
	if s := &l.sites[origin]; s.Kind == site.Shuffle {
		kind, source = fault.ErrCollective, "a lane that has exited, does not exist or is not in the mask of the shuffle"
	} else {
		source += describe(s)
	}
	if !l.isNew(kind, id, origin) {
		return
	}
	e, where := &fault.Error{Kind: kind}, ""
	switch l.sites[id].Kind {
	case site.Branch:
		e.Detail = "this branch depends on "
	case site.Address:
		e.Detail = "this address depends on "
	case site.Operand:
		e.Detail = "an operand here depends on "
	default:
		e, where = b.locate(t, kind, addr)
		e.Detail = "what is stored here at " + where + " depends on "
	}
	e.Detail += source
	e.Other.Line = l.sites[origin].Line
	b.report(t.Index, id, e)
}

func (b *block) reportStray(t *simt.Thread, id, addr, size uint32, v *site.Variable) {
	l := b.launch
	if !l.isNew(fault.ErrOutOfBounds, id, id) {
		return
	}
	offset, window := int64(addr)-int64(v.Start), t.SharedWindow
	if v.Constant {
		window = t.ConstWindow
	}
	e := fault.New(fault.ErrOutOfBounds, "%d-byte %s at byte %d of %s, which has %d bytes", size, describe(&l.sites[id]), offset, name(v), v.Size)
	for _, at := range [...]uint32{addr, addr + size - 1} {
		if neighbour := l.variableAt(at, v.Constant); neighbour != nil && neighbour != v {
			e.Detail += ", reaches " + name(neighbour)
			break
		}
	}
	e.Address, e.Buffer, e.Offset = window+uint64(addr), name(v), offset
	b.report(t.Index, id, e)
}

func (b *block) reportOutsider(t *simt.Thread, id, members uint32) {
	if b.launch.isNew(fault.ErrCollective, id, id) {
		b.report(t.Index, id, fault.New(fault.ErrCollective, "the mask has lanes %#08x, and leaves out lane %d, which runs it", members, t.LaneID()))
	}
}

// reportAbsent reports the lanes that a warp's latest collective has gone on without.
func (b *block) reportAbsent(warp, lanes uint32) {
	if at := b.collectives[warp]; b.launch.isNew(fault.ErrCollective, at.site(), at.site()) {
		lanes &= uint32(uint64(1)<<min(uint32(b.launch.Block.Count())-warp*warpSize, warpSize) - 1)
		b.report(at.thread(), at.site(), fault.New(fault.ErrCollective, "the mask names lanes %#08x, which never come here, and one goes on to a barrier", lanes))
	}
}
