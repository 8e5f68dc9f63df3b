package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"
)

// keepsAPI is the script command "keeps-api OLD NEW", which wants the Go file NEW to export all that OLD does, alike.
func keepsAPI(ts *testscript.TestScript, _ bool, args []string) {
	before, after := exports(ts, args[0]), exports(ts, args[1])
	if len(before) == 0 {
		ts.Fatalf("%s exports nothing", args[0])
	}
	for _, declaration := range before {
		if !slices.Contains(after, declaration) {
			ts.Fatalf("%s lacks %s", args[1], declaration)
		}
	}
}

// exports lists a file's exported functions, methods and types. It goes by syntax, since a stale file does not type-check.
func exports(ts *testscript.TestScript, name string) (declarations []string) {
	file, err := parser.ParseFile(token.NewFileSet(), name, ts.ReadFile(name), parser.SkipObjectResolution)
	ts.Check(err)
	ast.FileExports(file)
	for node := range ast.Preorder(file) {
		switch node := node.(type) {
		case *ast.TypeSpec:
			declarations = append(declarations, node.Name.Name+" "+types.ExprString(node.Type))
		case *ast.FuncDecl:
			name := node.Name.Name
			if node.Recv != nil {
				name = types.ExprString(node.Recv.List[0].Type) + "." + name
			}
			declarations = append(declarations, name+" "+types.ExprString(node.Type))
		}
	}
	return declarations
}
