package randkernel

import (
	"fmt"
	"slices"
)

// Reduce returns k with as few statements as it can find that still differs. Since a build is
// slow, differ judges many candidates at once, and says which of them differ.
func Reduce(k *Kernel, differ func(candidates []*Kernel) []bool) *Kernel {
	for {
		var needless []*statement
		removable := removableIn(k.body)
		for i, differs := range differ(k.variants(len(removable), func(i int) []*statement { return removable[i : i+1] })) {
			if differs {
				needless = append(needless, removable[i])
			}
		}
		if len(needless) == 0 {
			return k
		}
		// What can go alone may not go together, so take the longest run of them that can.
		candidates := k.variants(len(needless), func(i int) []*statement { return needless[:len(needless)-i] })
		name := k.Name
		k = candidates[slices.Index(append(differ(candidates[:len(needless)-1]), true), true)]
		k.Name = name
	}
}

func removableIn(body []*statement) (removable []*statement) {
	for _, s := range body {
		if !s.vital {
			removable = append(removable, s)
		}
		removable = append(removable, removableIn(s.parts)...)
	}
	return removable
}

// variants returns n copies of k, each without some statements.
func (k *Kernel) variants(n int, removed func(i int) []*statement) []*Kernel {
	variants := make([]*Kernel, n)
	for i := range variants {
		variant := *k
		variant.Name, variant.body = fmt.Sprintf("%s_%d", k.Name, i), without(k.body, removed(i))
		variants[i] = &variant
	}
	return variants
}

func without(body, removed []*statement) (rest []*statement) {
	for _, s := range body {
		if !slices.Contains(removed, s) {
			kept := *s
			kept.parts = without(s.parts, removed)
			rest = append(rest, &kept)
		}
	}
	return rest
}
