package golang

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// declare gives every variable of body, other than the parameters, a declaration: ahead of its first
// mention, in the innermost scope that holds them all. A variable that is live round a loop is also
// set before that loop, so no declaration is run again while its variable matters.
func declare(body *scope, params []*variable) {
	outside := &scope{open: true}
	for _, param := range params {
		param.scope = outside
	}
	var d declarer
	d.walk(body, outside, 0)
	earliest := map[*scope][]int{}
	for _, v := range d.variables {
		if earliest[v.scope] == nil {
			earliest[v.scope] = v.scope.clearOfJumps()
		}
		at := v.scope.statements[earliest[v.scope][v.first]]
		at.before = append(at.before, v)
	}
}

type declarer struct {
	variables []*variable // in order of first mention
}

func (d *declarer) walk(s, parent *scope, index int) {
	if s == nil {
		return
	}
	s.parent, s.index, s.open = parent, index, true
	for i, statement := range s.statements {
		for _, e := range statement.exprs {
			d.mention(e.reads, s, i)
		}
		d.mention(statement.targets, s, i)
		if l := statement.label; statement.kind == jump && l.scope == nil {
			l.scope, l.first = s, i
		} else if statement.kind == mark && l.scope != nil {
			l.scope, l.first = l.scope.enclosing(l.first)
		}
		d.walk(statement.body, s, i)
		d.walk(statement.otherwise, s, i)
	}
	s.open = false
}

func (d *declarer) mention(variables []*variable, s *scope, index int) {
	for _, v := range variables {
		switch {
		case v == nil:
		case v.scope == nil:
			v.scope, v.first = s, index
			d.variables = append(d.variables, v)
		default:
			v.scope, v.first = v.scope.enclosing(v.first)
		}
	}
}

// enclosing returns the innermost open scope that holds statement index of s, and where it does.
func (s *scope) enclosing(index int) (*scope, int) {
	for !s.open {
		s, index = s.parent, s.index
	}
	return s, index
}

// clearOfJumps returns, for each statement of s, the last one up to it ahead of which a variable
// may be declared. Go does not let a goto skip a declaration.
func (s *scope) clearOfJumps() []int {
	clear := make([]int, len(s.statements))
	firstJump := len(s.statements)
	for i, statement := range slices.Backward(s.statements) {
		if statement.kind == mark && statement.label.scope == s {
			firstJump = min(firstJump, statement.label.first)
		}
		clear[i] = min(i, firstJump)
	}
	for i := range clear {
		clear[i] = clear[clear[i]]
	}
	return clear
}

// nameVariables names what s declares, and then gives the names back. So each phase of a kernel
// has the same ones, and a change to one phase renames little in the others.
func (s *scope) nameVariables(names *namer) {
	if s == nil {
		return
	}
	defer names.release(names.mark())
	for _, statement := range s.statements {
		for _, v := range statement.before {
			v.name(names)
		}
		statement.absorbDeclarations()
		statement.body.nameVariables(names)
		statement.otherwise.nameVariables(names)
	}
}

var unnamed = [...]string{ssa.Pred: "cond", ssa.I32: "i", ssa.I64: "n", ssa.F32: "x", ssa.F64: "d", ssa.Ptr: "ptr"}

func (v *variable) name(names *namer) {
	if len(*v.code) == 0 {
		v.code.Id(names.fresh(v.hint, unnamed[v.typ]))
	}
}

// absorbDeclarations turns "var x T; x = y" into "x := y".
func (s *statement) absorbDeclarations() {
	if s.kind != assignment || len(s.before) == 0 {
		return
	}
	named := slices.DeleteFunc(slices.Clone(s.targets), func(v *variable) bool { return v == nil })
	if slices.Equal(s.before, named) {
		s.declares, s.before = true, nil
	}
}
