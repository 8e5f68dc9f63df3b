package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func init() {
	const numbers = ".u32|s32|f32|f16|bf16"
	var rows []row
	for _, tail := range []struct{ modifier, operand string }{{"", ""}, {".$bool", ", c:pred"}} {
		setp := func(test, types string) row {
			return row{"setp." + test + tail.modifier + types, "p|q:pred, a, b" + tail.operand, setPredicate}
		}
		set := func(test, types string) row {
			return row{"set." + test + tail.modifier + types, "d, a:2, b:2" + tail.operand, setNumber}
		}
		rows = append(rows,
			setp("eq|ne", ".$bits"),
			setp("$cmp", ".s16|s32|s64"),
			setp("$ucmp", ".u16|u32|u64"),
			setp("$fcmp", "{.ftz}.f32|$half"),
			setp("$fcmp", ".f64|$bhalf"),
			set("eq|ne", numbers+".$bits"),
			set("$cmp", numbers+".s16|s32|s64"),
			set("$ucmp", numbers+".u16|u32|u64"),
			set("$fcmp", "{.ftz}"+numbers+".f32"),
			set("$fcmp", numbers+".f64"),
			set("$fcmp", "{.ftz}"+numbers+"|u16|s16.f16"),
			set("$fcmp", ".$word|u16|s16|bf16.bf16"),
			set("$fcmp", "{.ftz}.$word|f16x2.f16x2"),
			set("$fcmp", ".$word|bf16x2.bf16x2"),
		)
	}
	define("Comparison and selection", bySelect, append(rows, []row{
		{"selp.$value", "d, a, b, c:pred", compute(func(in *instr) value { return in.c.choose(in.a, in.b) })},
		{"slct.$value.s32", "d, a, b, c:2", compute(func(in *instr) value { return in.c.hasSign().choose(in.b, in.a) })},
		{"slct{.ftz}.$value.f32", "d, a, b, c:2", compute(selectByFloat)},
	}...))
}

// relation is a comparison, as the set of outcomes for which it holds.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	unordered
)

var relations = map[string]relation{
	"eq": equal, "ne": less | greater, "num": less | equal | greater, "nan": unordered,
	"lt": less, "le": less | equal, "gt": greater, "ge": greater | equal,
	"lo": less, "ls": less | equal, "hi": greater, "hs": greater | equal,
	"equ": equal | unordered, "neu": less | greater | unordered,
	"ltu": less | unordered, "leu": less | equal | unordered, "gtu": greater | unordered, "geu": greater | equal | unordered,
}

// holds compares floats, or integers of the given sign.
func (r relation) holds(a, b value, isSigned bool) value {
	isFloat := a.Type.IsFloat()
	switch r {
	case equal:
		return a.eq(b)
	case less:
		return a.op(either(isFloat, ssa.OpFLt, either(isSigned, ssa.OpLtS, ssa.OpLtU)), b)
	case less | equal:
		return a.op(either(isFloat, ssa.OpFLe, either(isSigned, ssa.OpLeS, ssa.OpLeU)), b)
	case greater, greater | equal:
		return (r ^ (greater | less)).holds(b, a, isSigned)
	case unordered:
		return a.op(ssa.OpFUnordered, b)
	case less | greater:
		if isFloat {
			return a.less(b).or(b.less(a))
		}
		return a.op(ssa.OpNe, b)
	}
	return (r ^ (less | equal | greater | unordered)).holds(a, b, isSigned).not()
}

// comparison is the formula that compares a with b, which have the type in.typ.
func comparison(in *instr) value {
	r, _ := chosen(in, relations)
	if in.typ.kind == float {
		a, b := decode(in.flush(in.a, in.typ), in.typ), decode(in.flush(in.b, in.typ), in.typ)
		return in.indifferentIf(in.lacksSubnormals(in.typ), func() value { return r.holds(a, b, true) })
	}
	return r.holds(in.a, in.b, in.typ.isSigned())
}

// comparisons returns the outcome for sources of type t: one, or two for a packed pair.
func (in *instr) comparisons(t *scalarType) []value {
	in.readSources()
	if in.typ = t; t.half != nil {
		return []value{in.onHalf(0, t.half, comparison), in.onHalf(1, t.half, comparison)}
	}
	return []value{comparison(in)}
}

var booleanOps = map[string]ssa.Op{"and": ssa.OpAnd, "or": ssa.OpOr, "xor": ssa.OpXor}

// combine applies the instruction's Boolean modifier, if it has one.
func (in *instr) combine(p, q value) value {
	if op, ok := chosen(in, booleanOps); ok {
		return p.op(op, q)
	}
	return p
}

func setPredicate(in *instr) {
	outcomes := in.comparisons(in.typ)
	if len(outcomes) == 1 {
		outcomes = append(outcomes, outcomes[0].not())
	}
	in.setPair(in.combine(outcomes[0], in.c), in.combine(outcomes[1], in.c))
}

// setNumber writes 1.0 or all ones for true, and zero for false.
func setNumber(in *instr) {
	t, yes := in.types[0], in.word(-1)
	if t.element().kind == float {
		f := formatOf(t.element())
		yes = in.word(int64(f.bias()) << f.fraction)
	}
	var results []value
	for _, outcome := range in.comparisons(in.types[1]) {
		results = append(results, in.combine(outcome, in.c).choose(yes.bitcast(t.ssaType()), in.int(t.ssaType(), 0)))
	}
	in.set(0, pack(t.bits/len(results), results...))
}

func selectByFloat(in *instr) value {
	return in.indifferentIf(in.flushes(f32), func() value { return in.c.float(0).op(ssa.OpFLe, in.flush(in.c, f32)) }).choose(in.a, in.b)
}
