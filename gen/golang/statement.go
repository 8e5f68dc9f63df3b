package golang

import (
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// scope is a Go block.
type scope struct {
	statements []*statement

	// While declarations are being placed:
	parent *scope
	index  int // of the statement of parent that holds it
	open   bool
}

type statementKind uint8

const (
	simple     statementKind = iota // exprs[0]
	assignment                      // targets = exprs
	leave                           // return exprs
	conditional
	loop
	breakLoop
	continueLoop
	jump
	mark  // the place of a label
	phase // body, as a function literal
)

type statement struct {
	kind            statementKind
	targets         []*variable // nil for a blank
	exprs           []expr
	body, otherwise *scope
	label           *label // of a mark or a loop, or where a branch goes; nil for a branch of the innermost loop
	comment         string

	isPhase      bool // the loop is to be outlined
	followsFault bool // the return is never reached

	declares bool        // the assignment introduces its targets
	before   []*variable // to be declared just ahead of it
}

// label is a Go label. It is printed if it has been given a name.
type label struct {
	name string

	// The first jump to it is in statement number first of scope.
	scope *scope
	first int
}

func (s *scope) add(statement *statement) { s.statements = append(s.statements, statement) }

func (s *scope) do(e expr) { s.add(&statement{kind: simple, exprs: []expr{e}}) }

// set adds the statement "place = value", for a place in memory.
func (s *scope) set(place, value expr) {
	s.do(primary(jen.Add(place.code).Op("=").Add(value.code), place, value))
}

func (s *scope) leave(results ...expr) { s.add(&statement{kind: leave, exprs: results}) }

// assign sets target to value, unless that changes nothing.
func (s *scope) assign(target *variable, value expr) {
	if !value.is(target) {
		s.receive([]*variable{target}, value)
	}
}

// receive sets the targets to the values, or to the results of one call.
func (s *scope) receive(targets []*variable, values ...expr) {
	s.add(&statement{kind: assignment, targets: targets, exprs: values})
}

// assignAll sets the targets as if all at once. Those that no other value reads get a statement each.
func (s *scope) assignAll(targets []*variable, values []expr) {
	needed := map[*variable]bool{}
	for i, value := range values {
		for _, v := range value.reads {
			needed[v] = needed[v] || v != targets[i]
		}
	}
	tangled := &statement{kind: assignment}
	for i, target := range targets {
		if needed[target] && !values[i].is(target) {
			tangled.targets, tangled.exprs = append(tangled.targets, target), append(tangled.exprs, values[i])
		} else {
			s.assign(target, values[i])
		}
	}
	if tangled.targets != nil {
		s.add(tangled)
	}
}

// branch adds an if statement and returns its arms.
func (s *scope) branch(cond expr) (then, otherwise *scope) {
	then, otherwise = &scope{}, &scope{}
	s.add(&statement{kind: conditional, exprs: []expr{cond}, body: then, otherwise: otherwise})
	return then, otherwise
}

func (s *scope) isEmpty() bool { return len(s.statements) == 0 }

func (s *scope) code() []jen.Code {
	lines := make([]jen.Code, 0, len(s.statements))
	for _, statement := range s.statements {
		lines = append(lines, declarations(statement.before)...)
		if statement.comment != "" {
			lines = append(lines, jen.Comment(statement.comment))
		}
		lines = append(lines, statement.code())
	}
	return lines
}

// declarations returns one var statement for each type.
func declarations(variables []*variable) (lines []jen.Code) {
	for t := ssa.Pred; t <= ssa.Ptr && len(variables) > 0; t++ {
		var names []jen.Code
		for _, v := range variables {
			if v.typ == t {
				names = append(names, v.code)
			}
		}
		for line := range slices.Chunk(names, namesPerLine) {
			lines = append(lines, jen.Var().List(line...).Add(goType(t)))
		}
	}
	return lines
}

const namesPerLine = 12

var branchKeywords = [...]string{breakLoop: "break", continueLoop: "continue", jump: "goto"}

func (s *statement) code() jen.Code {
	switch s.kind {
	case simple:
		return s.exprs[0].code
	case assignment:
		return s.assignment()
	case leave:
		return jen.Return(codes(s.exprs)...)
	case conditional:
		return s.conditional()
	case loop:
		return jen.Add(s.label.code()).For().Block(s.body.code()...)
	case phase:
		return jen.Qual(abiPath, "Phase").Call(jen.Func().Params().Block(s.body.code()...))
	case mark:
		return s.label.code()
	}
	if s.label == nil {
		return jen.Id(branchKeywords[s.kind])
	}
	return jen.Id(branchKeywords[s.kind]).Id(s.label.name)
}

func (l *label) code() jen.Code {
	if l.name == "" {
		return jen.Null()
	}
	return jen.Id(l.name).Op(":")
}

func (s *statement) assignment() jen.Code {
	names := make([]jen.Code, len(s.targets))
	for i, target := range s.targets {
		names[i] = jen.Id("_")
		if target != nil {
			names[i] = target.code
		}
	}
	if update := s.exprs[0].update; len(names) == 1 && update != nil && update.of == s.targets[0] {
		return update.code()
	}
	if !s.declares {
		return jen.List(names...).Op("=").List(codes(s.exprs)...)
	}
	values := codes(s.exprs)
	for i, e := range s.exprs {
		if e.untyped {
			values[i] = e.typed(s.targets[i].typ).code
		}
	}
	return jen.List(names...).Op(":=").List(values...)
}

func (s *statement) conditional() jen.Code {
	code := jen.If(s.exprs[0].code).Block(s.body.code()...)
	switch rest := s.otherwise.statements; {
	case len(rest) == 0:
		return code
	case len(rest) == 1 && rest[0].kind == conditional && rest[0].before == nil:
		return code.Else().Add(rest[0].conditional())
	}
	return code.Else().Block(s.otherwise.code()...)
}
