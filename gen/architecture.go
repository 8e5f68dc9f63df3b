package gen

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/gen/amd64"
	"github.com/ptxgo/ptxgo/gen/arm64"
	"github.com/ptxgo/ptxgo/gen/backend"
)

// An architecture is a GOARCH for which a module has a file of assembly, and one with the Go side of that.
type architecture struct {
	name     string
	buildTag string
	targets  map[ssa.Unit]*backend.Target
	file     func(comment string, functions ...backend.Function) []byte
}

var architectures = []architecture{
	{"amd64", amd64.BuildTag, amd64.Targets, amd64.File},
	{"arm64", arm64.BuildTag, arm64.Targets, arm64.File},
}

// backendFor returns the back end of one of the units in target.All.
func backendFor(unit ssa.Unit) *backend.Target {
	i := slices.IndexFunc(architectures, func(a architecture) bool { return a.targets[unit] != nil })
	return architectures[i].targets[unit]
}

// goSuffix ends the name of a module's portable file.
const goSuffix = "_ptx.go"

func (a architecture) stubSuffix() string     { return "_ptx_" + a.name + ".go" }
func (a architecture) assemblySuffix() string { return "_ptx_" + a.name + ".s" }

// suffixes returns the endings of all the files that a module may have.
func suffixes() []string {
	all := []string{goSuffix}
	for _, a := range architectures {
		all = append(all, a.stubSuffix(), a.assemblySuffix())
	}
	return all
}

// Targets returns the names that [Options.Targets] takes, such as "avx2".
func Targets() (names []string) {
	for _, unit := range target.All {
		names = append(names, unit.Name)
	}
	slices.Sort(names)
	return names
}

// TargetsFor returns those of [Targets] that a program built for a GOARCH can use, or nil if there are none.
func TargetsFor(goarch string) (names []string) {
	for _, a := range architectures {
		for unit := range a.targets {
			if a.name == goarch {
				names = append(names, unit.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// units returns the vector units that the options ask for.
func (o *Options) units() ([]ssa.Unit, error) {
	for _, name := range o.Targets {
		if !slices.Contains(Targets(), name) {
			return nil, fmt.Errorf("there is no target %q; the targets are %v", name, Targets())
		}
	}
	return slices.DeleteFunc(slices.Clone(target.All), func(u ssa.Unit) bool { return o.Targets != nil && !slices.Contains(o.Targets, u.Name) }), nil
}
