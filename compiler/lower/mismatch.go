package lower

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// refusal is a part of PTX that has no rows in the table. It applies only to an instruction that no row matches.
type refusal struct {
	what      string
	hint      string
	opcodes   []string // with any modifiers that follow at once
	modifiers []string // on any instruction
}

const olderTarget = "compile the kernel for sm_90"

var refusals = []refusal{
	{
		what:      "tensor-core instructions newer than sm_90",
		hint:      olderTarget,
		opcodes:   strings.Fields("tcgen05"),
		modifiers: strings.Fields("kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4 block_scale m16n16 m8n16 m16n8"),
	},
	{what: "multisample textures", modifiers: strings.Fields("2dms a2dms")},
	{what: "other questions about a texture or a surface", opcodes: strings.Fields("txq suq istypep")},
	{what: "tensor maps in im2col mode", modifiers: strings.Fields("im2col im2col_no_offs im2col::w im2col::w::128")},
	{what: "cluster and bulk operations newer than sm_90", hint: olderTarget, opcodes: strings.Fields("clusterlaunchcontrol st.bulk"), modifiers: strings.Fields("cp_mask ignore_oob cta_group::2")},
	{what: "memory that spans several GPUs", hint: olderTarget + ", and for one GPU", opcodes: strings.Fields("multimem")},
	{
		what:      "other number formats newer than sm_90",
		hint:      olderTarget,
		modifiers: strings.Fields("e2m1x4 e2m3x4 e3m2x4 e4m3x4 e5m2x4 s2f6x2 u8x4 s8x4"),
	},
}

func (r refusal) covers(in *syntax.Instr) bool {
	name := spelling(in) + "."
	return slices.ContainsFunc(r.opcodes, func(opcode string) bool { return strings.HasPrefix(name, opcode+".") }) ||
		slices.ContainsFunc(in.Modifiers, func(m syntax.Word) bool { return slices.Contains(r.modifiers, m.Text) })
}

// spelling returns the opcode of an instruction with its modifiers.
func spelling(in *syntax.Instr) string {
	var name strings.Builder
	name.WriteString(in.Opcode)
	for _, m := range in.Modifiers {
		name.WriteString("." + m.Text)
	}
	return name.String()
}

// explainMismatch says why no row matches an instruction.
func explainMismatch(in *syntax.Instr) *diag.Error {
	f, m := nearestForm(in)
	name := spelling(in)
	if f != nil && m.cost == 0 {
		return invalid(in.Pos, "%s takes %s, but has %d", name, f.operandCount(), len(in.Operands)).
			WithHint("write %s %s", name, f.operandNames())
	}
	if i := slices.IndexFunc(refusals, func(r refusal) bool { return r.covers(in) }); i >= 0 {
		return unsupported(in.Pos, "%s (%s)", name, refusals[i].what).WithHint("%s", cmp.Or(refusals[i].hint, "docs/instructions.md lists what ptxgo translates"))
	}
	if f == nil {
		return invalid(in.Pos, "unknown instruction %s", name)
	}
	return m.explain(in).WithHint("the nearest form is %s", f.spelledOut())
}

func nearestForm(in *syntax.Instr) (nearest *form, least misfit) {
	for _, f := range table[in.Opcode] {
		if m := f.fit(in.Modifiers); nearest == nil || m.cost < least.cost {
			nearest, least = f, m
		}
	}
	return nearest, least
}

func (m misfit) explain(in *syntax.Instr) *diag.Error {
	switch {
	case m.extra == nil:
		return invalid(in.Pos, "%s needs %s.%s", spelling(in), either(len(m.missing.choices) > 1, "one of ", ""), strings.Join(m.missing.choices, ", ."))
	case typeNamed[m.extra.Text] != nil:
		return invalid(m.extra.Pos, "%s cannot have the type .%s here", in.Opcode, m.extra.Text)
	}
	return invalid(m.extra.Pos, ".%s is not allowed in %s", m.extra.Text, spelling(in))
}

func (f *form) operandCount() string {
	if f.required < len(f.specs) {
		return fmt.Sprintf("%d to %d operands", f.required, len(f.specs))
	}
	return count(f.required, "operand")
}

func count(n int, noun string) string {
	return fmt.Sprintf("%d %s%s", n, noun, either(n == 1, "", "s"))
}

// operandNames returns the operands of f without their types, and in braces where they may be left out.
func (f *form) operandNames() string {
	var out strings.Builder
	for i, text := range strings.Split(f.operands, ", ") {
		name := either(i > 0, ", ", "") + text[:strings.IndexAny(text+":", ":+?")]
		out.WriteString(either(strings.HasSuffix(text, "?"), "{"+name+"}", name))
	}
	return out.String()
}

// spelledOut returns the pattern of f with no $names in it.
func (f *form) spelledOut() string {
	var out strings.Builder
	out.WriteString(f.opcode)
	for _, s := range f.slots {
		text := "." + strings.Join(s.choices, "|")
		out.WriteString(either(s.optional, "{"+text+"}", text))
	}
	return out.String()
}
