package link

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// A definition is one that other modules can see.
type definition struct {
	name    string
	linkage syntax.Linkage // Visible, Weak or Common
	decl    syntax.Decl
	file    *syntax.File
}

// nameOf returns the name that decl declares, and whether it also defines it.
func nameOf(decl syntax.Decl) (name string, linkage syntax.Linkage, defines bool) {
	switch decl := decl.(type) {
	case *syntax.Func:
		return decl.Name, decl.Linkage, decl.Body != nil
	case *syntax.Var:
		return decl.Name, decl.Linkage, decl.Linkage != syntax.Extern
	}
	return decl.(*syntax.Alias).Name.Text, syntax.Internal, true
}

// definitions returns what file offers to others. The linkage of a name may stand on its prototype alone.
func definitions(file *syntax.File) (offered []definition) {
	linkages := map[string]syntax.Linkage{}
	for _, decl := range file.Decls {
		if name, linkage, _ := nameOf(decl); linkage != syntax.Internal && linkage != syntax.Extern {
			linkages[name] = linkage
		}
	}
	for _, decl := range file.Decls {
		if name, _, defines := nameOf(decl); defines && linkages[name] != syntax.Internal {
			offered = append(offered, definition{name, linkages[name], decl, file})
		}
	}
	return offered
}

// Exports returns the names that file defines for other modules.
func Exports(file *syntax.File) (names []string) {
	for _, d := range definitions(file) {
		names = append(names, d.name)
	}
	return names
}

// IsDeviceRuntime reports whether file is libcudadevrt, which nvcc links into a library whose kernels launch others.
// It calls a GPU's driver, so lowering provides its functions instead.
func IsDeviceRuntime(file *syntax.File) bool {
	return slices.ContainsFunc(Exports(file), func(name string) bool { return name == "__cudaCDP2LaunchDeviceV2" || name == "cudaLaunchDeviceV2" })
}

// imports returns the names that file uses, and declares without a definition.
func imports(file *syntax.File) (names []string) {
	missing := map[string]bool{}
	for _, decl := range file.Decls {
		name, _, defines := nameOf(decl)
		wasMissing, known := missing[name]
		missing[name] = !defines && (wasMissing || !known) && !isDynamicShared(decl)
	}
	for _, decl := range file.Decls {
		syntax.VisitRefs(decl, func(ref *syntax.Ref) {
			if missing[ref.Name] {
				names, missing[ref.Name] = append(names, ref.Name), false
			}
		})
	}
	return names
}

func isDynamicShared(decl syntax.Decl) bool {
	v, ok := decl.(*syntax.Var)
	return ok && v.Space.Text == "shared" && slices.Contains(v.Dims, 0)
}

// Groups sorts files into those that must be linked, because one uses a name that another defines.
// Each group lists indices into files in rising order, and the groups are in the order of their first.
func Groups(files []*syntax.File) (groups [][]int) {
	definers := map[string][]int{}
	for i, file := range files {
		for _, name := range Exports(file) {
			definers[name] = append(definers[name], i)
		}
	}
	leaders := make([]int, len(files)) // a forest of disjoint sets, each with its least member at the root
	for i := range leaders {
		leaders[i] = i
	}
	root := func(i int) int {
		for ; leaders[i] != i; i = leaders[i] {
			leaders[i] = leaders[leaders[i]]
		}
		return i
	}
	for i, file := range files {
		for _, name := range imports(file) {
			for _, definer := range definers[name] {
				a, b := root(i), root(definer)
				leaders[max(a, b)] = min(a, b)
			}
			definers[name] = definers[name][:min(len(definers[name]), 1)] // They are one set now.
		}
	}
	members := make([][]int, len(files))
	for i := range files {
		members[root(i)] = append(members[root(i)], i)
	}
	return slices.DeleteFunc(members, func(group []int) bool { return group == nil })
}

func (d definition) isFunction() bool {
	_, isVariable := d.decl.(*syntax.Var)
	return !isVariable
}

// outranks reports whether d replaces an earlier definition. Of common variables, the one with an initialiser wins,
// or else the largest.
func (d definition) outranks(earlier definition) bool {
	strength := map[syntax.Linkage]int{syntax.Weak: 0, syntax.Common: 1, syntax.Visible: 2}
	v, isVariable := d.decl.(*syntax.Var)
	if !isVariable || d.linkage != syntax.Common || earlier.linkage != syntax.Common {
		return strength[d.linkage] > strength[earlier.linkage]
	}
	other := earlier.decl.(*syntax.Var)
	return v.Init != nil || other.Init == nil && bitsIn(v) > bitsIn(other)
}

// bitsIn returns the size of a variable of a type such as .b8 or .f32, as a number that cannot overflow.
func bitsIn(v *syntax.Var) float64 {
	element, _ := strconv.Atoi(strings.TrimLeft(v.Type.Text, "busf"))
	size := float64(element * max(v.Vector, 1))
	for _, n := range v.Dims {
		size *= float64(n)
	}
	return size
}
