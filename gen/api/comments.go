package api

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// This file words the doc comments of the generated API.

// Printable returns s in a form that is safe on one line of a comment.
func Printable(s string) string {
	quoted := strconv.Quote(s)
	return quoted[1 : len(quoted)-1]
}

func (m *Module) doc() []string {
	lines := []string{fmt.Sprintf("%s is %s, loaded on a device.", m.typeName(), Printable(m.File))}
	if len(m.Vars) == 0 || len(m.Units) > 0 && !m.Untyped {
		return lines
	}
	lines = append(lines, "", "[ptx.Variable] finds its variables:")
	for _, v := range m.Vars {
		if v.Reference != "" {
			lines = append(lines, fmt.Sprintf("  - %s: a %s reference, for [ptx.Bind%s]", Printable(v.Name), v.Reference, Exported(v.Reference)))
			continue
		}
		lines = append(lines, fmt.Sprintf("  - %s: %d bytes of %s memory", Printable(v.Name), v.Size, v.Space))
	}
	return lines
}

func (k *Kernel) doc() []string {
	lines := []string{fmt.Sprintf("%s launches the kernel %s, and returns when it has finished.", k.GoName, k.Name)}
	if k.Declaration != "" {
		lines = []string{k.GoName + " launches this kernel, and returns when it has finished:", "", "\t" + clipped(k.Declaration)}
	}
	lines = append(withSourceComment(lines, k.comment), k.paramsDoc()...)
	if needs := slices.Concat(k.blockDoc(), k.clusterDoc(), k.sharedDoc()); len(needs) > 0 {
		lines = append(append(lines, ""), needs...)
	}
	return lines
}

// clipped is [Printable] for the name of a template's instance, which can fill pages.
func clipped(name string) string {
	const longest = 400
	if len(name) > longest {
		name = name[:longest] + "..."
	}
	return Printable(name)
}

// withSourceComment returns lines, and then a comment from the source as a paragraph of its own.
func withSourceComment(lines []string, comment string) []string {
	if comment == "" {
		return lines
	}
	return append(append(lines, ""), commentLines(comment)...)
}

// commentLines returns text from the source in a form that means nothing to Go's tools.
func commentLines(text string) (lines []string) {
	for line := range strings.Lines(text) {
		line = strings.Map(func(r rune) rune {
			if r == '\t' || unicode.IsPrint(r) {
				return r
			}
			return -1
		}, line)
		if strings.HasPrefix(strings.TrimSpace(line), "+build") {
			line = strconv.Quote(line)
		}
		lines = append(lines, line)
	}
	return lines
}

// paramsDoc lists every parameter, or just those whose Go type does not say all if the source has named them.
func (k *Kernel) paramsDoc() []string {
	heading := "The kernel's parameters are:"
	if k.fromSource {
		heading = "Of its parameters:"
	}
	lines := []string{"", heading}
	for i, p := range k.params() {
		if !k.fromSource || p.Type == nil || p.Type == (untyped{}) || inGo(p.Type) != p.Type {
			lines = append(lines, "  - "+k.paramDoc(p, i))
		}
	}
	if len(lines) == 2 {
		return nil
	}
	return lines
}

func (k *Kernel) paramDoc(p Param, i int) string {
	declared := k.Params[i]
	head := fmt.Sprintf("%s (%s)", p.Name, PTXType(declared))
	switch t := p.Type.(type) {
	case nil:
		return fmt.Sprintf("a %s that always has the bits %s", PTXType(declared), p.Constant.ExactString())
	case slice:
		if t.readOnly {
			return head + ": a buffer that the kernel may not write, or nil"
		}
		return head + ": a buffer, or nil"
	case machineInt:
		return fmt.Sprintf("%s: it must be in the range of %s", head, t.passedAs)
	case untyped:
		switch use := k.uses[i]; {
		case declared.Array:
			return fmt.Sprintf("%s: a struct or an array of %d bytes, aligned as in C and without Go pointers", head, declared.Size)
		case declared.Size != k.addressSize:
			return fmt.Sprintf("%s: a value of %d bytes", head, declared.Size)
		case !use.read:
			return head + ": never read, so nil will do"
		case use.address || use.elem != "":
			return head + ": a slice of any type without Go pointers, a [ptx.Ptr], or nil"
		}
		return head + ": a number, a slice, a [ptx.Ptr], or nil"
	}
	return head
}

func (k *Kernel) blockDoc() []string {
	switch block := k.RequiredBlock; {
	case block[0] != 0:
		return []string{fmt.Sprintf("Its blocks must be %d x %d x %d threads, which is the default for config.Block.", block[0], block[1], block[2])}
	case k.MaxThreads != 0:
		return []string{fmt.Sprintf("Its blocks may have up to %d threads.", k.MaxThreads)}
	}
	return nil
}

func (k *Kernel) clusterDoc() (lines []string) {
	if size := k.Cluster.Required; size[0] != 0 {
		lines = append(lines, fmt.Sprintf("Its clusters must be %d x %d x %d blocks, which is the default for config.Cluster.", size[0], size[1], size[2]))
	} else if k.Cluster.Explicit {
		lines = append(lines, "It needs config.Cluster.")
	}
	if k.Cluster.AsBlocks {
		lines = append(lines, "Its config.Grid counts clusters, and not blocks.")
	}
	return lines
}

// sharedDoc speaks only of dynamic shared memory, since static asks nothing of the caller.
func (k *Kernel) sharedDoc() []string {
	switch {
	case k.Shared != nil:
		return []string{fmt.Sprintf("It always has %d bytes of dynamic shared memory; config.Shared is ignored.", *k.Shared)}
	case k.DynamicShared:
		return []string{"It needs config.Shared to give it dynamic shared memory."}
	}
	return nil
}
