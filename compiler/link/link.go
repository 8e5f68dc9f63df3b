// Package link joins the PTX modules that nvcc -rdc=true leaves apart. It comes between parsing and lowering.
//
// It chooses one definition for each name that modules share, and turns the others into declarations.
// Package lower then binds each declaration to the definition that is left, and checks that they agree.
package link

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// Files returns the module whose units are files, which it leaves as they are. It takes its name from the first.
// The error joins a [diag.Error] for each problem found.
func Files(files []*syntax.File) (*syntax.File, error) {
	if len(files) == 1 {
		return files[0], nil
	}
	l := &linker{log: &diag.Log{Source: files[0].Source}, chosen: map[string]definition{}, dropped: map[syntax.Decl]bool{}}
	linked := &syntax.File{Source: files[0].Source, Version: files[0].Version, Target: files[0].Target}
	for _, file := range files {
		l.adoptAddressSize(linked, file)
		for _, d := range definitions(file) {
			l.offer(d)
		}
	}
	for _, file := range files {
		unit := l.withoutDropped(file)
		linked.Units, linked.Decls = append(linked.Units, unit), append(linked.Decls, unit.Decls...)
	}
	if err := l.log.Err(); err != nil {
		return nil, err
	}
	return linked, nil
}

type linker struct {
	log     *diag.Log
	chosen  map[string]definition
	dropped map[syntax.Decl]bool
}

func (l *linker) fail(file *syntax.File, err *diag.Error) {
	err.Source = file.Source
	l.log.Add(err)
}

func (l *linker) adoptAddressSize(linked, file *syntax.File) {
	switch {
	case linked.AddressSize == 0:
		linked.AddressSize = file.AddressSize
	case file.AddressSize != 0 && file.AddressSize != linked.AddressSize:
		l.fail(file, diag.Errorf(diag.Invalid, diag.Pos{}, "a module with %d-bit addresses cannot be linked with one that has %d-bit addresses",
			file.AddressSize, linked.AddressSize))
	}
}

// offer keeps the stronger of d and the definition of its name so far.
func (l *linker) offer(d definition) {
	old, known := l.chosen[d.name]
	switch {
	case !known:
		l.chosen[d.name] = d
	case old.file == d.file: // which is for lowering to report
	case old.linkage == syntax.Visible && d.linkage == syntax.Visible, old.isFunction() != d.isFunction():
		l.fail(d.file, diag.Errorf(diag.Invalid, d.decl.Start(), "%s is defined in two of the linked modules", d.name).
			WithHint("the other definition is at %s:%d", old.file.Source.Name, old.decl.Start().Line))
	case d.outranks(old):
		l.chosen[d.name], l.dropped[old.decl] = d, true
	default:
		l.dropped[d.decl] = true
	}
}

// withoutDropped returns a copy of file in which the definitions that lost only declare their names.
func (l *linker) withoutDropped(file *syntax.File) *syntax.File {
	unit := *file
	unit.Decls = slices.Clone(file.Decls)
	for i, decl := range file.Decls {
		if l.dropped[decl] {
			unit.Decls[i] = declarationOf(decl)
		}
	}
	unit.Decls = slices.DeleteFunc(unit.Decls, func(decl syntax.Decl) bool { return decl == nil })
	return &unit
}

// declarationOf returns nil for an alias, whose name has a declaration already.
func declarationOf(decl syntax.Decl) syntax.Decl {
	switch decl := decl.(type) {
	case *syntax.Func:
		f := *decl
		f.Linkage, f.Body = syntax.Extern, nil
		return &f
	case *syntax.Var:
		v := *decl
		v.Linkage, v.Init = syntax.Extern, nil
		return &v
	}
	return nil
}
