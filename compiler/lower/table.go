package lower

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// row is one form of an instruction.
//
// The pattern is the opcode and then its modifiers, much as the PTX manual writes them:
//
//	add{.rn|rz}{.ftz}.$half
//
// Braces mark what may be left out, a bar separates choices, and $name stands for an entry of choices.
// Types must come in the order given, and the other modifiers may come in any.
//
// The operands are a list of names, in square brackets for an address. Each may be followed by:
//
//	:u32    its type, if that is not the instruction's first
//	:2      the instruction's second type, and so on
//	:wide   twice the width of the instruction's type
//	+       a wider register will do
//	?       it may be left out, like all after it
type row struct {
	pattern  string
	operands string
	expand   expansion
}

// expansion emits the SSA for an instruction that has matched its row.
type expansion func(*instr)

// guarding is how the instructions of a group obey a guard such as @%p1.
type guarding uint8

const (
	byBranch    guarding = iota // the expansion is skipped
	bySelect                    // the expansion has no effects, so it runs and only its writes are guarded
	byExpansion                 // the expansion deals with instr.guard itself
)

// choices names the sets of modifiers that many rows share.
var choices = map[string]string{
	"bits":     "b16|b32|b64",
	"int":      "u16|u32|u64|s16|s32|s64",
	"word":     "u32|s32",
	"long":     "u32|s32|u64|s64",
	"anyint":   "u8|u16|u32|u64|s8|s16|s32|s64",
	"half":     "f16|f16x2",
	"bhalf":    "bf16|bf16x2",
	"byte":     "e4m3|e5m2|e3m2|e2m3|e2m1",
	"narrow":   "e4m3x2|e5m2x2|e3m2x2|e2m3x2|e2m1x2",
	"value":    "b16|b32|b64|u16|u32|u64|s16|s32|s64|f32|f64",
	"stored":   "b8|b16|b32|b64|b128|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64",
	"rnd":      "rn|rz|rm|rp",
	"irnd":     "rni|rzi|rmi|rpi",
	"bool":     "and|or|xor",
	"cmp":      "eq|ne|lt|le|gt|ge",
	"ucmp":     "eq|ne|lt|le|gt|ge|lo|ls|hi|hs",
	"fcmp":     "eq|ne|lt|le|gt|ge|equ|neu|ltu|leu|gtu|geu|num|nan",
	"vec":      "v2|v4|v8",
	"shared":   "shared|shared::cta|shared::cluster",
	"param":    "param|param::entry|param::func",
	"sem":      "relaxed|acquire|release|acq_rel",
	"scope":    "cta|cluster|gpu|sys",
	"evict1":   "L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate",
	"evict2":   "L2::evict_normal|L2::evict_unchanged|L2::evict_first|L2::evict_last",
	"prefetch": "L2::64B|L2::128B|L2::256B",
}

// form is a row, parsed.
type form struct {
	row
	group    string
	guarding guarding
	opcode   string
	slots    []slot
	specs    []operandSpec
	required int // operands
}

// slot is a place for one modifier.
type slot struct {
	choices  []string
	optional bool
	isType   bool
}

// operandSpec is an entry of row.operands, parsed.
type operandSpec struct {
	typ        *scalarType // or else it is found from typeIndex
	typeIndex  int
	doubled    bool
	mayBeWider bool
	isAddress  bool
}

// table holds every form that can be translated, by opcode. The first that matches is taken.
var table = map[string][]*form{}

// allForms holds the same in the order of their definition.
var allForms []*form

// define adds rows to the table, under a heading of the documentation.
func define(group string, guarding guarding, rows []row) {
	for _, r := range rows {
		f := &form{row: r, group: group, guarding: guarding}
		f.parsePattern()
		f.parseOperands()
		table[f.opcode] = append(table[f.opcode], f)
		allForms = append(allForms, f)
	}
}

var (
	slotPattern    = regexp.MustCompile(`(\{?)\.([^.{}]+)`)
	operandPattern = regexp.MustCompile(`^[^:+?]+(?::(\w+))?(\+?)(\??)$`)
)

func (f *form) parsePattern() {
	f.opcode = f.pattern[:strings.IndexAny(f.pattern+".", ".{")]
	for _, match := range slotPattern.FindAllStringSubmatch(f.pattern, -1) {
		s := slot{optional: match[1] != ""}
		for choice := range strings.SplitSeq(match[2], "|") {
			if name, isSet := strings.CutPrefix(choice, "$"); isSet {
				choice = choices[name]
			}
			s.choices = append(s.choices, strings.Split(choice, "|")...)
		}
		s.isType = typeNamed[s.choices[0]] != nil
		f.slots = append(f.slots, s)
	}
}

func (f *form) parseOperands() {
	if f.operands == "" {
		return
	}
	for text := range strings.SplitSeq(f.operands, ", ") {
		match := operandPattern.FindStringSubmatch(text)
		spec := operandSpec{typ: typeNamed[match[1]], doubled: match[1] == "wide", mayBeWider: match[2] != ""}
		spec.isAddress = text[0] == '['
		if len(match[1]) == 1 {
			spec.typeIndex = int(match[1][0] - '1')
		}
		if match[3] == "" && f.required == len(f.specs) {
			f.required++
		}
		f.specs = append(f.specs, spec)
	}
}

// misfit says how far the modifiers of an instruction are from a form.
type misfit struct {
	cost    int          // 0 if they fit
	extra   *syntax.Word // the first that has no place
	missing *slot        // the first that is required and empty
}

// typeCost makes a form with the right types nearer than any with the wrong ones.
const typeCost = 100

func (f *form) fit(modifiers []syntax.Word) (m misfit) {
	var filled uint64
	for i := range modifiers {
		if at := f.slotFor(modifiers[i].Text, filled); at >= 0 {
			filled |= 1 << at
			continue
		}
		m.cost += either(typeNamed[modifiers[i].Text] != nil, typeCost, 2)
		if m.extra == nil {
			m.extra = &modifiers[i]
		}
	}
	for i := range f.slots {
		if filled&(1<<i) == 0 && !f.slots[i].optional {
			m.cost++
			if m.missing == nil {
				m.missing = &f.slots[i]
			}
		}
	}
	return m
}

// slotFor returns the first slot that is not filled and takes the modifier, or -1. A type cannot pass an empty slot for a type.
func (f *form) slotFor(modifier string, filled uint64) int {
	typeSkipped := false
	for i, s := range f.slots {
		if filled&(1<<i) != 0 || s.isType && typeSkipped {
			continue
		}
		if slices.Contains(s.choices, modifier) {
			return i
		}
		typeSkipped = typeSkipped || s.isType && !s.optional
	}
	return -1
}

func (f *form) takesOperands(n int) bool { return f.required <= n && n <= len(f.specs) }

// match returns the form of an instruction.
func (u *unit) match(in *syntax.Instr) *form {
	for _, f := range table[in.Opcode] {
		if f.takesOperands(len(in.Operands)) && f.fit(in.Modifiers).cost == 0 {
			return f
		}
	}
	err := explainMismatch(in)
	if err.Kind == diag.Invalid && u.isNewer() {
		err = unsupported(in.Pos, "%s, which PTX %d.%d does not have", spelling(in), newestVersion.Major, newestVersion.Minor).WithHint(olderTarget)
	}
	panic(err)
}
