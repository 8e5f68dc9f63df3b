package golang

import (
	"fmt"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// sitesField returns the table of a version's call outs, or nil if it has none.
func (s *stub) sitesField(version Assembled) jen.Code {
	const indent = "\n\t\t\t"
	if len(version.Sites) == 0 {
		return nil
	}
	var table strings.Builder
	for _, site := range version.Sites {
		c := &version.CallOuts[site.CallOut]
		start, distance := s.lines.split(c.Pos.Line)
		table.WriteString(indent + callout.Format(s.workFor(c, start), distance, c.Places(site)))
	}
	return codeField("CallOuts", jen.Op("`"+table.String()+"`"))
}

// workFor returns the number of c's kind of work, with lines that count from the constant start.
func (s *stub) workFor(c *ssa.CallOut, start string) int {
	key := fmt.Sprintf("%s %p %v", start, c.Func, c.Access)
	if _, known := s.numbers[key]; !known {
		var fields []jen.Code
		if start != "" {
			fields = append(fields, codeField("Line", jen.Id(start)))
		}
		if c.Func != nil {
			fields = append(fields, s.helperField("Do", c.Func, callOutSuffix, "does work that the assembly leaves to Go"))
		} else {
			fields = append(fields, codeField("Access", describeAccess(c.Access)))
		}
		s.numbers[key], s.work = len(s.work), append(s.work, jen.Values(fields...))
	}
	return s.numbers[key]
}

func (s *stub) assignWork() jen.Code {
	if s.work == nil {
		return jen.Null()
	}
	return jen.Id("kernel").Dot("Work").Op("=").Index().Qual(abiPath, "Work").Add(lines(s.work...))
}

// namedField returns a field that holds one of a list of constants, or nil for the first.
func namedField[T ~uint8](name string, value T, constants ...string) jen.Code {
	if value == 0 {
		return nil
	}
	return codeField(name, jen.Qual(abiPath, constants[value]))
}

func describeAccess(a *callout.Access) jen.Code {
	terms := make([]jen.Code, len(a.Address))
	for i, t := range a.Address {
		terms[i] = describeTerm(t)
	}
	return jen.Qual(abiPath, "Access").Values(
		namedField("Space", a.Space, "", "InShared", "InLocal", "InConst", "InParams"),
		field("Write", a.Write), field("Size", a.Size), field("Count", a.Count), field("Signed", a.Signed),
		codeField("Address", jen.Index().Qual(abiPath, "Term").Values(terms...)),
		field("Refills", a.Refills), field("Window", int(a.Window)),
	)
}

func describeTerm(t callout.Term) jen.Code {
	var offsets jen.Code
	if t.Offsets != nil {
		offsets = codeField("Offsets", jen.Index().Int64().ValuesFunc(func(g *jen.Group) {
			for _, offset := range t.Offsets {
				g.Add(number(offset).code)
			}
		}))
	}
	return jen.Values(namedField("Type", t.Type, "", "U32", "S32"), wideField("Step", t.Step), offsets, wideField("Scale", t.Scale))
}
