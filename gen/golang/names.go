package golang

import (
	"go/doc"
	"go/token"
	"slices"
	"strconv"
	"strings"
)

// namer hands out distinct identifiers.
type namer struct {
	taken   map[string]int // the last suffix tried for each
	history []change
}

// A change is what an entry of namer.taken was before.
type change struct {
	name string
	old  int
}

func newNamer(reserved ...string) *namer {
	n := &namer{taken: map[string]int{}}
	for _, name := range reserved {
		n.taken[name] = 1
	}
	return n
}

// fresh returns an unused identifier that looks like the PTX name, or like fallback if that leaves nothing.
func (n *namer) fresh(ptxName, fallback string) string {
	base, separator := identifier(ptxName), "_"
	if base == "" {
		base, separator = fallback, ""
	}
	name := base
	for n.taken[name] > 0 || token.IsKeyword(name) || doc.IsPredeclared(name) {
		n.set(base, max(n.taken[base], 1)+1)
		name = base + separator + strconv.Itoa(n.taken[base])
	}
	n.set(name, 1)
	return name
}

func (n *namer) set(name string, suffix int) {
	n.history = append(n.history, change{name, n.taken[name]})
	n.taken[name] = suffix
}

func (n *namer) mark() int { return len(n.history) }

// release frees the names that have been handed out since a mark.
func (n *namer) release(mark int) {
	for _, c := range slices.Backward(n.history[mark:]) {
		n.taken[c.name] = c.old
	}
	n.history = n.history[:mark]
}

// maxName keeps mangled C++ names from swamping the code.
const maxName = 64

// identifier turns "$L__BB0_2" into "L_BB0_2", and "%r1" into "r1".
func identifier(ptxName string) string {
	words := strings.FieldsFunc(ptxName, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
	name := strings.Join(words, "_")
	if name != "" && name[0] <= '9' {
		name = "r" + name
	}
	return name[:min(len(name), maxName)]
}
