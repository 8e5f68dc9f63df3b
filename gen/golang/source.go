package golang

import (
	"bytes"
	"fmt"
	"go/parser"
	"go/token"
	"slices"

	"github.com/dave/jennifer/jen"
)

// Source is some declarations as formatted text. Trees of code take far more room, so a file is put together from these.
type Source struct {
	Text    []byte   // which opens with a blank line
	Imports []string // quoted paths
}

// Render returns what declare adds to a file. It panics if that is not Go.
func Render(declare func(*jen.File)) Source {
	const maxMessage = 2000 // A formatting error quotes the whole file.
	f := jen.NewFile("p")
	f.ImportNames(map[string]string{abiPath: "abi", arithPath: "arith"})
	declare(f)
	var text bytes.Buffer
	if err := f.Render(&text); err != nil {
		panic(fmt.Sprintf("golang: %.*s", maxMessage, err))
	}
	head, err := parser.ParseFile(token.NewFileSet(), "", text.Bytes(), parser.ImportsOnly)
	if err != nil {
		panic(err)
	}
	end := head.Name.End()
	if len(head.Decls) > 0 {
		end = head.Decls[len(head.Decls)-1].End()
	}
	s := Source{Text: fmt.Appendf(nil, "\n%s\n", bytes.Trim(text.Bytes()[end-head.FileStart:], "\n"))}
	for _, spec := range head.Imports {
		s.Imports = append(s.Imports, spec.Path.Value)
	}
	return s
}

// Join returns the declarations of all the parts.
func Join(parts ...Source) (all Source) {
	for _, part := range parts {
		all.Text, all.Imports = append(all.Text, part.Text...), append(all.Imports, part.Imports...)
	}
	slices.Sort(all.Imports)
	all.Imports = slices.Compact(all.Imports)
	return all
}

// Head returns what precedes the declarations in a file of the package pkg. The build constraint may be empty, and imports may repeat.
func Head(comment, constraint, pkg string, imports []string) []byte {
	head := fmt.Appendf(nil, "// %s\n\n", comment)
	if constraint != "" {
		head = fmt.Appendf(head, "//go:build %s\n\n", constraint)
	}
	head = fmt.Appendf(head, "package %s\n\nimport (\n", pkg)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(imports))) {
		head = fmt.Appendf(head, "\t%s\n", path)
	}
	return append(head, ")\n"...)
}
