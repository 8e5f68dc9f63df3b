package amd64

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
)

// This file selects the bitwise operations of AVX-512, which has an instruction for any function of three vectors.

// truthTable has the result for the inputs x, y and z in bit 4x + 2y + z.
type truthTable uint8

// inputTables holds the functions that give each input.
var inputTables = [3]truthTable{0xf0, 0xcc, 0xaa}

// swapped returns the same function, for inputs i and j in each other's places.
func (t truthTable) swapped(i, j int) (result truthTable) {
	for row := range 8 {
		from := row
		if row>>(2-i)&1 != row>>(2-j)&1 {
			from ^= 4>>i | 4>>j
		}
		result |= t >> from & 1 << row
	}
	return result
}

func isBitwise(v *ssa.Value) bool {
	return v.Op == ssa.OpAnd || v.Op == ssa.OpOr || v.Op == ssa.OpXor || v.Op == ssa.OpNot
}

var twoInputNames = map[truthTable]string{0xf0 & 0xcc: "VPAND", 0xf0 | 0xcc: "VPOR", 0xf0 ^ 0xcc: "VPXOR"}

// logic selects a bitwise operation on vectors of integers, with as many of those that feed it as it can take in.
func (s *selector) logic(v *ssa.Value) operand {
	inputs := s.logicInputs(v)
	table := tableOf(v, inputs)
	var args [3]operand
	for i := range args {
		args[i] = s.reg(inputs[min(i, len(inputs)-1)]) // not arg, since a user may take v in and so read its inputs again
	}
	if name := twoInputNames[table]; name != "" && len(inputs) == 2 {
		return s.commutative(v.Type, name, args[0], args[1])
	}
	x, y, z := args[0].overwritten(), args[1].overwritten(), args[2].orMemory().overwritten()
	return s.define(v.Type, line{form: ternary, name: "VPTERNLOGD", table: table, args: []operand{x, y, z, result}})
}

// logicInputs returns up to three values of which v is a bitwise function.
func (s *selector) logicInputs(v *ssa.Value) []*ssa.Value {
	const mostSteps = 8
	inputs := slices.Compact(slices.Clone(v.Args))
	for range mostSteps {
		next := s.lookFurther(inputs)
		if next == nil {
			break
		}
		inputs = next
	}
	return inputs
}

// lookFurther replaces an input by its own operands, if that removes an operation. Otherwise it returns nil.
func (s *selector) lookFurther(inputs []*ssa.Value) []*ssa.Value {
	for i, input := range inputs {
		if !s.canTakeIn(input) {
			continue
		}
		next := slices.Delete(slices.Clone(inputs), i, i+1)
		for _, arg := range input.Args {
			if !slices.Contains(next, arg) {
				next = append(next, arg)
			}
		}
		// An operand may itself be made of the others, as in the majority a&b | c&(a|b).
		isNew := func(v *ssa.Value) bool { return !slices.Contains(next, v) }
		if made := slices.IndexFunc(next, func(v *ssa.Value) bool { return s.canTakeIn(v) && !slices.ContainsFunc(v.Args, isNew) }); made >= 0 {
			next = slices.Delete(next, made, made+1)
		}
		if len(next) <= len(inputTables) {
			return next
		}
	}
	return nil
}

func (s *selector) canTakeIn(v *ssa.Value) bool {
	_, _, rotates := backend.Rotation(v)
	return !rotates && isBitwise(v) && (v.Op == ssa.OpNot || s.IsPrivate(v))
}

func tableOf(v *ssa.Value, inputs []*ssa.Value) truthTable {
	if i := slices.Index(inputs, v); i >= 0 {
		return inputTables[i]
	}
	var tables []uint64
	for _, arg := range v.Args {
		tables = append(tables, uint64(tableOf(arg, inputs)))
	}
	return truthTable(ssa.Eval(v.Op, ssa.I32, ssa.I32, ssa.Nearest, tables...))
}

// ternary prints a function of three operands. The one in the result's register must come first, and one in memory last.
func (p *printer) ternary(l line, args []placed) {
	table, to := l.table, args[3]
	if i := slices.IndexFunc(args, func(o placed) bool { return o.reg == to.reg }); i != 0 {
		args[0], args[i], table = args[i], args[0], table.swapped(0, i)
	}
	p.placedLine(l.name, placed{text: imm(int64(table)).text}, args[2], args[1], to)
}
