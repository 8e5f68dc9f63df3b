package ssa

import (
	"fmt"
	"slices"
)

// Layout is the Aux of an access by a whole group. It says where the lanes are, and what is known that may make them quick to reach.
type Layout struct {
	Access
	Lanes int

	// Each lane adds to the base either a constant, or its unsigned index times Scale.
	// If there are several bases, each PieceDistance in a constant stands for going on to the next.
	Offsets []int64
	Scale   int64

	// If this is not 0, the index of each active lane is below it, and the place of any such index may be read. That of another lane may not.
	Entries int64

	// If Guessed, the lanes of most vectors of the index are Step bytes apart.
	Guessed bool
	Step    int64

	Private bool // no other worker touches it, so an inactive lane may be written back unchanged
	Stored  bool // it is stored to nearby, and a wide load would wait for narrower stores to retire
	InLoop  bool

	Parts []Type // of the result: for each element, a scalar or some vectors
}

// PieceDistance is so far that no pattern of offsets spans two pieces of a group.
const PieceDistance = 1 << 32

// Pieces returns how many bases there are. Each serves as many lanes, in order.
func (l *Layout) Pieces() int {
	if l.Offsets == nil {
		return 1
	}
	return 1 + int(l.Offsets[len(l.Offsets)-1]/PieceDistance)
}

// IsUniform reports whether all lanes have one address.
func (l *Layout) IsUniform() bool {
	return l.Offsets != nil && slices.Min(l.Offsets) == slices.Max(l.Offsets)
}

// LikelySteps reports whether most neighbouring lanes of an index are so many bytes apart.
func (l *Layout) LikelySteps(bytes int) bool { return l.Guessed && l.Step == int64(bytes) }

// Stride returns the constant distance from each lane to the next, if there is one.
func (l *Layout) Stride() (bytes int64, ok bool) {
	if len(l.Offsets) < 2 {
		return 0, l.Offsets != nil
	}
	bytes = l.Offsets[1] - l.Offsets[0]
	return bytes, AreSpaced(l.Offsets, bytes)
}

// AreSpaced reports whether each of offsets is step above the one before.
func AreSpaced(offsets []int64, step int64) bool {
	for i, offset := range offsets {
		if offset != offsets[0]+int64(i)*step {
			return false
		}
	}
	return true
}

// AreAligned reports whether each of offsets is a multiple of align.
func AreAligned(offsets []int64, align int) bool {
	return !slices.ContainsFunc(offsets, func(offset int64) bool { return offset%int64(align) != 0 })
}

func (l *Layout) String() string {
	lanes := fmt.Sprint(" at ", l.Offsets)
	if stride, ok := l.Stride(); ok {
		lanes = fmt.Sprint(" stride ", stride)
	} else if n := l.Pieces(); n > 1 {
		lanes = fmt.Sprint(" in ", n, " pieces, the first at ", l.Offsets[:len(l.Offsets)/n])
	} else if l.Offsets == nil {
		lanes = fmt.Sprint(" scale ", l.Scale, flag(l.Guessed, fmt.Sprint(" likely ", l.Step)), flag(l.Entries > 0, fmt.Sprint(" among ", l.Entries)))
	}
	return l.Access.String() + lanes + flag(l.Private, " private")
}
