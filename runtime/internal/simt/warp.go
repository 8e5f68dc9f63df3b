package simt

// This file holds the collectives of lanes that have stopped.
//
// A collective takes a mask of members. It waits for those that exist and have not exited, and involves only them.
// When the last has come, each is given its result before any runs again.

import (
	"math"

	"github.com/ptxgo/ptxgo/runtime/board"
)

// warpWord is one word of each lane.
type warpWord [warpSize]uint32

// fill sets the word of some lanes.
func (words *warpWord) fill(lanes laneSet, word uint32) {
	for i := range lanes.all() {
		words[i] = word
	}
}

// where returns those of some lanes that hold a word.
func (words *warpWord) where(among laneSet, word uint32) (lanes laneSet) {
	var differences uint32
	for _, other := range words {
		differences |= other ^ word
	}
	if differences == 0 {
		return among
	}
	for i := range among.all() {
		if words[i] == word {
			lanes |= 1 << i
		}
	}
	return lanes
}

// tryMeetings completes the collectives at which lanes wait for a reason, if all their members have come.
func (w *warp) tryMeetings(lanes laneSet, reason board.Reason) {
	for ; lanes != 0; lanes &= lanes - 1 {
		key := w.key[lanes.lowest()]
		awaited := laneSet(key) & w.live
		if awaited&^w.meeting != 0 {
			continue
		}
		if present := w.present(reason, key); awaited&^present == 0 {
			w.resolve(reason, present)
			w.meeting, w.ready = w.meeting&^present, w.ready|present
			lanes &^= present &^ (lanes & -lanes)
		}
	}
}

// present returns the lanes that wait for a reason with a key.
func (w *warp) present(reason board.Reason, key uint32) (lanes laneSet) {
	for _, at := range w.stops {
		if at.reason == reason {
			lanes |= at.lanes
		}
	}
	return w.key.where(lanes&w.meeting, key)
}

// resolve gives the lanes of a collective their results.
func (w *warp) resolve(reason board.Reason, present laneSet) {
	switch reason {
	case board.WarpSync, board.AlignedSync:
	case board.Ballot:
		w.result.fill(present, uint32(w.low.where(present, 1)))
	case board.Match:
		for present != 0 {
			equal := w.high.where(w.low.where(present, w.low[present.lowest()]), w.high[present.lowest()])
			w.result.fill(equal, uint32(equal))
			present &^= equal
		}
	case board.ShuffleUp, board.ShuffleDown, board.ShuffleButterfly, board.ShuffleIndexed:
		for i := range present.all() {
			source := w.high[i] % warpSize
			w.result[i] = w.low[source] & -(uint32(present) >> source & 1)
		}
	default:
		reduction := reductions[reason-board.ReduceAdd]
		total := reduction.identity
		for i := range present.all() {
			total = reduction.combine(total, w.low[i])
		}
		w.result.fill(present, total)
	}
}

// reductions is in the order of their reasons.
var reductions = [...]struct {
	identity uint32
	combine  func(a, b uint32) uint32
}{
	{0, func(a, b uint32) uint32 { return a + b }},
	{math.MaxUint32, func(a, b uint32) uint32 { return a & b }},
	{0, func(a, b uint32) uint32 { return a | b }},
	{0, func(a, b uint32) uint32 { return a ^ b }},
	{math.MaxInt32, func(a, b uint32) uint32 { return uint32(min(int32(a), int32(b))) }},
	{math.MaxUint32, func(a, b uint32) uint32 { return min(a, b) }},
	{-math.MinInt32, func(a, b uint32) uint32 { return uint32(max(int32(a), int32(b))) }},
	{0, func(a, b uint32) uint32 { return max(a, b) }},
}

func collectiveName(reason board.Reason) string {
	switch {
	case reason >= board.ReduceAdd:
		return "a reduction"
	case reason >= board.ShuffleUp:
		return "a shuffle"
	case reason == board.Match:
		return "a match"
	case reason == board.Ballot:
		return "a vote"
	}
	return "a warp barrier"
}

func count(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
