package golang

import (
	"go/token"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// expr is a Go expression, with what is needed to put it inside another or to declare its variables.
type expr struct {
	code    jen.Code
	binds   int // its precedence
	reads   []*variable
	untyped bool // it is a constant that takes its type from where it stands
	isOne   bool
	bitwise string // its operator, if that is a shift or works on bits
	update  *update
}

// update describes the expression "of operator by", which is shorter when assigned to that same variable.
type update struct {
	of       *variable
	operator string
	by       expr
}

func (u *update) code() jen.Code {
	if u.by.isOne && (u.operator == "+" || u.operator == "-") {
		return jen.Add(u.of.code).Op(u.operator + u.operator)
	}
	return jen.Add(u.of.code).Op(u.operator + "=").Add(u.by.code)
}

// variable is a local variable of the Go function.
type variable struct {
	hint string // what it is named after, if anything
	typ  ssa.Type
	code *jen.Statement // its name, which is filled in once its scope is known

	// It is first mentioned in statement number first of scope, which holds every mention.
	scope *scope
	first int
}

func (v *variable) expr() expr { return expr{code: v.code, binds: bare, reads: []*variable{v}} }

// is reports whether e is v and nothing more.
func (e expr) is(v *variable) bool {
	return e.binds == bare && len(e.reads) == 1 && e.reads[0] == v
}

// bare is the precedence of a lone variable.
const bare = token.HighestPrec + 1

func primary(code jen.Code, parts ...expr) expr {
	e := expr{code: code, binds: token.HighestPrec}
	for _, part := range parts {
		e.reads = append(e.reads, part.reads...)
	}
	return e
}

func codes(exprs []expr) []jen.Code {
	list := make([]jen.Code, len(exprs))
	for i, e := range exprs {
		list[i] = e.code
	}
	return list
}

func ident(name string) expr { return primary(jen.Id(name)) }

func qualified(path, name string) expr { return primary(jen.Qual(path, name)) }

func literal(text string) expr {
	e := ident(text)
	e.untyped, e.isOne = true, text == "1"
	if text[0] == '-' {
		e.binds = token.UnaryPrec
	}
	return e
}

func number[T int | int32 | int64](n T) expr { return literal(strconv.FormatInt(int64(n), 10)) }

func boolean(b bool) expr { return ident(strconv.FormatBool(b)) }

// within returns e's code, in parentheses unless it binds at least as tightly as precedence.
func (e expr) within(precedence int) jen.Code {
	if e.binds < precedence {
		return jen.Parens(e.code)
	}
	return e.code
}

func (e expr) call(args ...expr) expr {
	return primary(jen.Add(e.within(token.HighestPrec)).Call(codes(args)...), slices.Concat([]expr{e}, args)...)
}

func (e expr) dot(name string) expr {
	return primary(jen.Add(e.within(token.HighestPrec)).Dot(name), e)
}

func (e expr) index(i expr) expr { return primary(jen.Add(e.code).Index(i.code), e, i) }

func (e expr) to(goType string) expr { return ident(goType).call(e) }

func prefix(operator string, x expr) expr {
	e := primary(jen.Op(operator).Add(x.within(token.HighestPrec)), x)
	e.binds = token.UnaryPrec
	return e
}

var operators = func() map[string]token.Token {
	byText := map[string]token.Token{}
	for t := token.ADD; t <= token.GEQ; t++ {
		byText[t.String()] = t
	}
	return byText
}()

func infix(x expr, operator string, y expr) expr {
	binds := operators[operator].Precedence()
	left, right := binds, binds+1
	// These are legal without parentheses, but hard to read: a < b != c, and a + b>>c&d.
	if binds == token.EQL.Precedence() {
		left++
	} else if binds > token.EQL.Precedence() {
		if x.bitwise != "" && x.bitwise != operator {
			left = token.UnaryPrec
		}
		if y.bitwise != "" {
			right = token.UnaryPrec
		}
	}
	e := primary(jen.Add(x.within(left)).Op(operator).Add(y.within(right)), x, y)
	e.binds = binds
	if t := operators[operator]; t >= token.AND && t <= token.AND_NOT {
		e.bitwise = operator
	}
	if x.binds == bare && binds > token.EQL.Precedence() {
		e.update = &update{x.reads[0], operator, y}
	}
	return e
}

// plus returns x + n, for an n of x's type.
func plus(x expr, n int64) expr {
	switch {
	case n == 0:
		return x
	case n < 0:
		return infix(x, "-", unsignedLiteral(uint64(-n)))
	}
	return infix(x, "+", unsignedLiteral(uint64(n)))
}

var (
	goTypes     = [...]string{ssa.Pred: "bool", ssa.I32: "uint32", ssa.I64: "uint64", ssa.F32: "float32", ssa.F64: "float64"}
	signedTypes = [...]string{ssa.I32: "int32", ssa.I64: "int64"}
)

func goType(t ssa.Type) *jen.Statement {
	if t == ssa.Ptr {
		return jen.Qual("unsafe", "Pointer")
	}
	return jen.Id(goTypes[t])
}

// typed returns e with the type t, where nothing round it would give it one.
func (e expr) typed(t ssa.Type) expr {
	if e.untyped {
		return primary(goType(t)).call(e)
	}
	return e
}
