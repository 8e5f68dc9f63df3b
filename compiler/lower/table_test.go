package lower

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// The tests in this file try every row of the table, with instructions that they write from the row itself.
// Where the operands are too intricate for that, testdata/examples holds modules that use the opcode.

// variants returns lists of modifiers for f: every choice of types, with each other modifier in turn.
func (f *form) variants() (all [][]string) {
	bases := [][]string{make([]string, len(f.slots))}
	for i, s := range f.slots {
		var extended [][]string
		for _, choice := range either(s.isType, s.choices, either(s.optional, []string{""}, s.choices[:1])) {
			for _, base := range bases {
				extended = append(extended, replaced(base, i, choice))
			}
		}
		bases = extended
	}
	all = slices.Clone(bases)
	for i, s := range f.slots {
		for _, choice := range either(s.isType, nil, s.choices) {
			for _, base := range [][]string{bases[0], bases[len(bases)-1]} {
				all = append(all, replaced(base, i, choice))
			}
		}
	}
	return all
}

func replaced(list []string, i int, with string) []string {
	return slices.Replace(slices.Clone(list), i, i+1, with)
}

// fixedOperands are the operands that cannot be registers, by their names in the table.
var fixedOperands = map[string]string{
	"label": "L", "targets": "T", "table": "0x96", "size": "16", "alignment": "8", "barrier": "0", "(results)": "callee",
}

// sample writes an instruction with n operands.
func (f *form) sample(modifiers []string, n int) string {
	in := &instr{body: &body{module: &module{unit: &unit{}}}, form: f, node: &syntax.Instr{Opcode: f.opcode}}
	for _, m := range modifiers {
		if m != "" {
			in.node.Modifiers = append(in.node.Modifiers, syntax.Word{Text: m})
		}
	}
	in.readTypes()
	in.types = append(in.types, b64, b64, b64) // for operands that have no type
	var operands []string
	for i, text := range strings.Split(f.operands, ", ")[:n] {
		operands = append(operands, in.sampleOperand(i, text[:strings.IndexAny(text+":", ":+?")]))
	}
	return spelling(in.node) + " " + strings.Join(operands, ", ") + ";"
}

func (in *instr) sampleOperand(i int, name string) string {
	register := fmt.Sprintf("r%d", in.typeOf(i).bits)
	switch {
	case fixedOperands[name] != "":
		return fixedOperands[name]
	case name[0] == '[':
		return "[r64]"
	case in.vectorLength() > 1 && in.form.specs[i].typ == nil:
		return "{" + strings.Repeat(register+", ", in.vectorLength()-1) + register + "}"
	}
	return register
}

// sampleModule puts an instruction where its sources are unknown and its results are used.
func sampleModule(instruction string) string {
	return header + `.func callee() {}
.func (.reg .pred r1, .reg .b8 r8, .reg .b16 r16, .reg .b32 r32, .reg .b64 r64, .reg .b128 r128) sample() {
T: .branchtargets L; L:
` + instruction + "\n}"
}

// speed is how an instruction runs where the CPU has a vector unit. Higher is slower.
type speed int

const (
	inLanes speed = iota
	callOut
	onThreads
)

func (s speed) String() string { return [...]string{"lanes", "call out", "threads"}[s] }

func speedOf(v *ssa.Value) speed {
	intrinsic, isIntrinsic := v.Aux.(*ssa.Intrinsic)
	switch {
	case isIntrinsic && intrinsic.Private:
		return onThreads
	case isIntrinsic, !ssa.InLanes(v.Op, v.Rounding()):
		return callOut
	}
	return inLanes
}

// lineSpeeds returns the speed of each line of a module.
func lineSpeeds(m *ssa.Module) map[int32]speed {
	speeds := map[int32]speed{}
	for _, f := range functionsOf(m) {
		for v := range f.Values {
			v.Args = slices.Clone(v.Args)
			for i, arg := range v.Args {
				if arg.IsConst(0) && arg.Type.IsFloat() { // a register of the sample, which nothing has set
					v.Args[i] = f.NewParam(arg.Type, "")
				}
			}
		}
		opt.ExpandRounding(f)
		for v := range f.Values {
			speeds[v.Pos.Line] = max(speeds[v.Pos.Line], speedOf(v))
		}
	}
	return speeds
}

// trial is an instruction that was lowered.
type trial struct {
	modifiers []string
	speed     speed
}

// trials lowers the variants of f. Each is given the fewest operands that it accepts.
func (f *form) trials(t *testing.T) (passed []trial) {
	for _, modifiers := range f.variants() {
		for n := f.required; n <= len(f.specs); n++ {
			if m, err := lowerText(t, "sample.ptx", sampleModule(f.sample(modifiers, n))); err == nil {
				passed = append(passed, trial{modifiers, slowest(lineSpeeds(m))})
				break
			}
		}
	}
	return passed
}

func slowest(speeds map[int32]speed) (worst speed) {
	for _, s := range speeds {
		worst = max(worst, s)
	}
	return worst
}

// exampleTrials returns the instructions in testdata/examples, by the form that each matches.
func exampleTrials(t *testing.T) map[*form][]trial {
	paths, err := filepath.Glob("testdata/examples/*.ptx")
	check(t, err)
	trials := map[*form][]trial{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		check(t, err)
		m, err := lowerText(t, path, string(text))
		check(t, err)
		file, err := syntax.Parse(path, text)
		check(t, err)
		speeds := lineSpeeds(m)
		for _, decl := range file.Decls {
			fn, _ := decl.(*syntax.Func)
			for stmt := range syntax.Statements(either(fn != nil, fn, &syntax.Func{}).Body) {
				if in, ok := stmt.(*syntax.Instr); ok {
					f := (&unit{file: file}).match(in)
					trials[f] = append(trials[f], trial{speed: speeds[in.Pos.Line]})
				}
			}
		}
	}
	return trials
}

// tryAllForms returns trials for each form: its own samples, or else its examples, or else those of its opcode.
func tryAllForms(t *testing.T) map[*form][]trial {
	examples, trials := exampleTrials(t), map[*form][]trial{}
	for _, f := range allForms {
		if trials[f] = append(f.trials(t), examples[f]...); len(trials[f]) > 0 {
			continue
		}
		for _, sibling := range table[f.opcode] {
			trials[f] = append(trials[f], examples[sibling]...)
		}
		if len(trials[f]) == 0 {
			sample := f.sample(f.variants()[0], f.required)
			_, err := lowerText(t, "sample.ptx", sampleModule(sample))
			t.Errorf("%s needs a use in testdata/examples, since its sample fails: %v", f.pattern, err)
		}
	}
	return trials
}

func TestPatternsNameKnownSets(t *testing.T) {
	for _, f := range allForms {
		for _, s := range f.slots {
			if slices.Contains(s.choices, "") {
				t.Errorf("%s names a set that is not in choices", f.pattern)
			}
		}
	}
}

// TestOddOperands puts each kind of operand in each place of each shape of instruction. Whatever is accepted must be well-formed.
func TestOddOperands(t *testing.T) {
	odd := strings.Fields(`_ -1 1.5 0f3F800000 r1 !r1 r8 r16 r32 r64 r128 -r32 r32+1 r32.x r32.b7 r32.h10 r32|r1 {r32} {r32,r64}
		{r16,r16,r16,r16} [r64] [r1] [r128] [4] [1.5] [r64,r64] [{r32}] [L] callee[1] callee L T %tid %tid.x %clock64 0xFF(callee)`)
	tried := map[string]bool{}
	for _, f := range allForms {
		shape := f.group + f.operands
		if tried[shape] {
			continue
		}
		tried[shape] = true
		variants := f.variants()
		opcode, operands, _ := strings.Cut(strings.TrimSuffix(f.sample(variants[len(variants)-1], len(f.specs)), ";"), " ")
		list := strings.Split(operands, ", ")
		for i := range list {
			for _, operand := range odd {
				text := "@r1 " + opcode + " " + strings.Join(replaced(list, i, operand), ", ") + ";"
				if _, err := lowerText(t, "odd.ptx", sampleModule(text)); err != nil && !strings.HasPrefix(err.Error(), "odd.ptx:7:") {
					t.Errorf("%s: the error is not on its line: %v", text, err)
				}
			}
		}
	}
}
