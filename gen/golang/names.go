package golang

import (
	"go/doc"
	"go/token"
	"strconv"
	"strings"
)

// namer hands out distinct identifiers. It holds the last suffix tried for each one that is taken.
type namer map[string]int

func newNamer(reserved ...string) namer {
	n := namer{}
	for _, name := range reserved {
		n[name] = 1
	}
	return n
}

// fresh returns an unused identifier that looks like the PTX name, or like fallback if that leaves nothing.
func (n namer) fresh(ptxName, fallback string) string {
	base, separator := identifier(ptxName), "_"
	if base == "" {
		base, separator = fallback, ""
	}
	name := base
	for n[name] > 0 || token.IsKeyword(name) || doc.IsPredeclared(name) {
		n[base] = max(n[base], 1) + 1
		name = base + separator + strconv.Itoa(n[base])
	}
	n[name] = 1
	return name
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
