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
	text    []byte
	imports []string // quoted paths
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
	s := Source{text: bytes.Trim(text.Bytes()[end-head.FileStart:], "\n")}
	for _, spec := range head.Imports {
		s.imports = append(s.imports, spec.Path.Value)
	}
	return s
}

// File returns a file of the package pkg that opens with a comment, and holds parts. The build constraint may be empty.
func File(comment, constraint, pkg string, parts ...Source) []byte {
	var imports []string
	var texts [][]byte
	for _, part := range parts {
		if imports = append(imports, part.imports...); len(part.text) > 0 {
			texts = append(texts, []byte("\n"), part.text, []byte("\n"))
		}
	}
	head := fmt.Appendf(nil, "// %s\n\n", comment)
	if constraint != "" {
		head = fmt.Appendf(head, "//go:build %s\n\n", constraint)
	}
	head = fmt.Appendf(head, "package %s\n\nimport (\n", pkg)
	slices.Sort(imports)
	for _, path := range slices.Compact(imports) {
		head = fmt.Appendf(head, "\t%s\n", path)
	}
	return slices.Concat(slices.Insert(texts, 0, head, []byte(")\n"))...)
}
