package api

// A header gives the same types and the same instances of templates to every module that includes it,
// and a Go package can declare each only once. This file decides which module does.

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// shared is part of a declaration that several modules may have.
type shared struct {
	fingerprint string // the same wherever it means the same; empty if it cannot be shared
	elsewhere   bool   // another module declares it
}

// sharedMark starts a comment that gives a declaration's name and fingerprint to later runs.
const sharedMark = "//ptxgo:shared "

var sharedPattern = regexp.MustCompile(`(?m)^` + sharedMark + `([A-Z]\w*) ([0-9a-f]+)\r?$`)

// Settle names what the modules of one package declare, once their signatures have been applied.
// Neighbours are the package's other generated files, whose declarations the modules may use.
func Settle(modules []*Module, neighbours [][]byte) {
	declared := map[string]string{} // the name for each fingerprint
	for _, text := range neighbours {
		for _, match := range sharedPattern.FindAllSubmatch(text, -1) {
			declared[string(match[2])] = string(match[1])
		}
	}
	separateStatics(modules)
	taken := nameSet{}
	for _, m := range modules {
		for _, name := range m.moduleNames() {
			taken[name] = true
		}
		for _, k := range m.Kernels {
			taken[k.GoName] = true
		}
	}
	// Fingerprints hold the names that types would like to have, so all come before any is named.
	for _, m := range modules {
		for _, d := range m.typedDefinitions() {
			d.fingerprint = digest(string(d.describe(nil, map[*definition]int{})))
		}
	}
	for _, m := range modules {
		for _, d := range m.typedDefinitions() {
			m.settleType(d, declared, taken)
		}
		for _, k := range m.typedKernels() {
			if k.isInstance() {
				k.fingerprint = digest(k.GoName + " " + k.Declaration)
				k.elsewhere = declared[k.fingerprint] != ""
				declared[k.fingerprint] = k.GoName
			}
		}
		m.nameVariables()
	}
}

// separateStatics puts the module's name before that of each kernel which is private to its file and has a namesake.
func separateStatics(modules []*Module) {
	holders := map[string][]*Module{}
	for _, m := range modules {
		for _, k := range m.Kernels {
			if !slices.Contains(holders[k.GoName], m) {
				holders[k.GoName] = append(holders[k.GoName], m)
			}
		}
	}
	for _, m := range modules {
		for _, k := range m.Kernels {
			if renamed := k.signature != nil && k.signature.goName != ""; k.isStatic && !renamed && len(holders[k.GoName]) > 1 {
				k.PlainName, k.GoName = k.GoName, Exported(m.Name+" "+k.GoName)
			}
		}
	}
}

func (m *Module) settleType(d *definition, declared map[string]string, taken nameSet) {
	if name := declared[d.fingerprint]; name != "" {
		d.name, d.elsewhere, taken[name] = name, true, true
		return
	}
	if taken[d.name] {
		d.name = Exported(m.Name + " " + d.name)
	}
	d.name = taken.fresh(d.name)
	declared[d.fingerprint] = d.name
	for i := range d.values {
		d.values[i].name = taken.fresh(d.name + d.values[i].name)
	}
}

// nameVariables keeps the methods for variables clear of the module's other methods.
func (m *Module) nameVariables() {
	taken := nameSet{}
	for _, k := range m.Kernels {
		taken[k.GoName], taken[k.ptrName()] = true, true
	}
	embedded := reflect.TypeFor[*ptx.Module]()
	for i := range embedded.NumMethod() {
		taken[embedded.Method(i).Name] = true
	}
	for i := range m.variables {
		v := &m.variables[i]
		if taken[v.name] || slices.Contains(reservedMethods, v.name) {
			v.name += "Var"
		}
		v.name = taken.fresh(v.name)
	}
}

// describe appends to text all that d means, with the types that it mentions.
func (d *definition) describe(text []byte, seen map[*definition]int) []byte {
	if at, ok := seen[d]; ok {
		return fmt.Appendln(text, "as at", at)
	}
	seen[d] = len(text)
	text = fmt.Appendln(text, d.name, d.source.Kind, d.source.Size, d.underlying, d.values)
	for _, f := range d.fields {
		text = fmt.Appendln(text, f.name, f.typ)
		if inner := definitionIn(f.typ); inner != nil {
			text = inner.describe(text, seen)
		}
	}
	return text
}

func definitionIn(t Type) *definition {
	switch t := t.(type) {
	case *definition:
		return t
	case array:
		return definitionIn(t.elem)
	case pointer:
		return definitionIn(t.elem)
	}
	return nil
}
