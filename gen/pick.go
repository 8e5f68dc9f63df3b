package gen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/gen/api"
)

// A picker applies [Options.Kernels] to one module after another.
type picker struct {
	names   []string
	found   map[string]bool // the names that have picked a kernel
	kernels []string        // the PTX names of all that were on offer
	passed  map[string]bool // the aliases of those that were not picked
}

// pick returns the PTX names of the kernels in file that are wanted.
// A name that is a kernel's PTX name picks only that one, even if it is also an alias of others.
// One that is an alias is no pattern, since a C++ name may have a * in it.
func (p *picker) pick(file *syntax.File, aliases func(symbol string) []string) map[string]bool {
	picked := map[string]bool{}
	aliased := map[string][]string{}
	for _, decl := range file.Decls {
		if f, ok := decl.(*syntax.Func); ok && f.Entry {
			p.kernels = append(p.kernels, f.Name)
			picked[f.Name] = len(p.names) == 0
			for _, alias := range aliases(f.Name) {
				aliased[alias] = append(aliased[alias], f.Name)
			}
		}
	}
	for _, name := range p.names {
		matches := aliased[api.Normalize(name)]
		if slices.Contains(matches, name) {
			matches = []string{name}
		} else if len(matches) == 0 && strings.ContainsAny(name, "*?") {
			matches = matching(name, aliased)
		}
		for _, kernel := range matches {
			picked[kernel], p.found[name] = true, true
		}
	}
	for alias, kernels := range aliased {
		p.passed[alias] = p.passed[alias] || slices.ContainsFunc(kernels, func(k string) bool { return !picked[k] })
	}
	return picked
}

// matching returns the kernels with an alias that fits a pattern, in which * stands for any text and ? for one character.
func matching(pattern string, aliased map[string][]string) (kernels []string) {
	wildcards := strings.NewReplacer(`\*`, ".*", `\?`, ".")
	expression, err := regexp.Compile("^" + wildcards.Replace(regexp.QuoteMeta(api.Normalize(pattern))) + "$")
	if err != nil { // It is not UTF-8, or is far too long, and no name is either.
		return nil
	}
	for alias, named := range aliased {
		if expression.MatchString(alias) {
			kernels = append(kernels, named...)
		}
	}
	return kernels
}

// pass notes the aliases of a kernel that was picked, and is left out all the same.
func (p *picker) pass(aliases []string) {
	for _, alias := range aliases {
		p.passed[alias] = true
	}
}

// check reports a name that has picked nothing.
func (p *picker) check() error {
	i := slices.IndexFunc(p.names, func(name string) bool { return !p.found[name] })
	if i < 0 {
		return nil
	}
	return fmt.Errorf("there is no kernel %q; the kernels are %s", p.names[i], listKernels(p.kernels))
}

// listKernels returns the first few source names of kernels, given their PTX names.
func listKernels(symbols []string) string {
	const maxListed = 8
	var kernels []string
	for _, symbol := range symbols {
		kernels = append(kernels, api.SourceName(symbol))
	}
	slices.Sort(kernels)
	kernels = slices.Compact(kernels)
	if len(kernels) > maxListed {
		kernels = append(kernels[:maxListed], "...")
	}
	return fmt.Sprint(kernels)
}
