package ssa

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/runtime/board"
)

// Text returns f in readable form. Blocks and values are numbered in order of appearance,
// so the text depends on the function alone and not on its history.
func (f *Func) Text() string {
	p := printer{values: map[*Value]int{}, blocks: map[*Block]int{}}
	for i, b := range f.Blocks {
		p.blocks[b] = i
		for _, v := range b.Values {
			if v.Type != Void {
				p.values[v] = len(p.values)
			}
		}
	}
	fmt.Fprintf(&p.Builder, "func %s(%s)%s\n", f.Name, p.operands(f.Params), flag(len(f.Results) > 0, " "+fmt.Sprint(f.Results)))
	for _, b := range f.Blocks {
		p.block(b)
	}
	return p.String()
}

type printer struct {
	strings.Builder
	values map[*Value]int
	blocks map[*Block]int
}

func (p *printer) block(b *Block) {
	fmt.Fprintf(&p.Builder, "b%d:%s%s\n", p.blocks[b], flag(len(b.Phis()) > 0, " from "+p.labels(b.Preds)), flag(b.Cold, " cold"))
	for _, v := range b.Values {
		p.line(flag(v.Type != Void, p.operand(v)+" "+v.Type.String()+" ="), v.Op.String(), detail(v), p.operands(v.Args))
	}
	p.line([...]string{"exit", "return", "jump", "if"}[b.Kind], p.operands(b.Controls), p.labels(b.Succs))
}

// line prints the words that are not empty.
func (p *printer) line(words ...string) {
	separator := "\t"
	for _, word := range words {
		if word != "" {
			p.WriteString(separator)
			p.WriteString(word)
			separator = " "
		}
	}
	p.WriteString("\n")
}

func (p *printer) labels(blocks []*Block) string {
	return join(blocks, func(b *Block) string { return fmt.Sprintf("b%d", p.blocks[b]) })
}

func (p *printer) operands(values []*Value) string { return join(values, p.operand) }

func (p *printer) operand(v *Value) string {
	if n, ok := p.values[v]; ok {
		return "v" + strconv.Itoa(n)
	}
	return v.String()
}

func join[T any](items []T, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, ", ")
}

// detail returns v's immediate and Aux.
func detail(v *Value) string {
	var parts []string
	if v.Aux != nil {
		parts = append(parts, v.Aux.String())
	}
	switch {
	case v.Op == OpSpecial:
		parts = append(parts, Special(v.Int).String())
	case v.Op == OpWait:
		parts = append(parts, board.Reason(v.Int).String())
	case v.Op == OpReduce:
		parts = append(parts, Op(v.Int).String())
	case v.Rounding() != Nearest:
		parts = append(parts, v.Rounding().String())
	case v.Int != 0 && !v.Has(SeesSubnormals):
		parts = append(parts, fmt.Sprint(v.Int))
	}
	if v.Has(SeesSubnormals) && v.Int&Indifferent != 0 {
		parts = append(parts, "indifferent")
	}
	return flag(len(parts) > 0, "["+strings.Join(parts, " ")+"]")
}

func (v *Value) String() string {
	switch v.Op {
	case OpConst:
		return constText(v)
	case OpArg, OpSetting:
		return fmt.Sprintf("%s%d", v.Op, v.Int)
	case OpUndef, OpFrame:
		return v.Op.String()
	}
	return fmt.Sprintf("%s#%d", v.Op, v.ID)
}

func constText(v *Value) string {
	if v.Aux != nil {
		return v.Aux.String()
	}
	switch bits := uint64(v.Int); v.Type.Scalar() {
	case Pred:
		return fmt.Sprint(bits != 0)
	case F32:
		return fmt.Sprintf("%vf", math.Float32frombits(uint32(bits)))
	case F64:
		return fmt.Sprintf("%vd", math.Float64frombits(bits))
	default:
		return fmt.Sprint(v.Type.Signed(bits))
	}
}
