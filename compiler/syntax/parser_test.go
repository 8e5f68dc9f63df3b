package syntax_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ptxgo/ptxgo/compiler/syntax"
)

const header = ".version 8.3\n.target sm_80\n"

var ignorePositions = cmp.Options{cmpopts.IgnoreTypes(syntax.Node{}), cmpopts.IgnoreUnexported(syntax.Block{}), cmpopts.EquateEmpty()}

func parse(t *testing.T, text string) *syntax.File {
	t.Helper()
	file, err := syntax.Parse("in.ptx", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func parseInstr(t *testing.T, text string) *syntax.Instr {
	t.Helper()
	return parse(t, header+".func f {"+text+"}").Decls[0].(*syntax.Func).Body.Stmts[0].(*syntax.Instr)
}

func signed(n int64) *syntax.Const    { return &syntax.Const{Kind: syntax.Signed, Bits: uint64(n)} }
func unsigned(n uint64) *syntax.Const { return &syntax.Const{Kind: syntax.Unsigned, Bits: n} }
func double(f float64) *syntax.Const {
	return &syntax.Const{Kind: syntax.Double, Bits: math.Float64bits(f)}
}
func ref(name string) *syntax.Ref  { return &syntax.Ref{Name: name} }
func word(text string) syntax.Word { return syntax.Word{Text: text} }

func TestOperands(t *testing.T) {
	for text, want := range map[string]syntax.Expr{
		"017":                        signed(15),
		"0b101U":                     unsigned(5),
		"0x1e+5":                     signed(35),
		"1e+5":                       double(1e5),
		".25":                        double(0.25),
		"-0.0":                       double(math.Copysign(0, -1)),
		"-0f3F800000":                &syntax.Const{Kind: syntax.Single, Bits: 0xBF800000},
		"9223372036854775808":        unsigned(1 << 63),
		"1 << 2 + 3":                 signed(32),
		"6 & 3 == 3":                 unsigned(0),
		"-7 / 2":                     signed(-3),
		"-7 % 3":                     signed(0),
		"-8 >> 1":                    signed(-4),
		"(.u64)-8 >> 60":             unsigned(15),
		"-1 < 1U":                    signed(0),
		"0 ? 1 : 0 ? 2 : WARP_SZ":    signed(32),
		"1.0 / 4.0 - 1.0":            double(-0.75),
		"!%p":                        &syntax.Ref{Name: "%p", Not: true},
		"-a.b0":                      &syntax.Ref{Name: "a", Selector: "b0", Negated: true},
		"generic(g) + 4":             &syntax.Ref{Name: "g", Generic: true, Offset: 4},
		"0xFF00(g)":                  &syntax.Masked{Byte: 1, Address: ref("g")},
		"g[8 - 1]":                   &syntax.Element{Array: ref("g"), Index: signed(7)},
		"d|p":                        &syntax.Pair{First: ref("d"), Second: ref("p")},
		"[ %rd + 4 * (2 + 1) + -2 ]": &syntax.Address{Parts: []syntax.Expr{&syntax.Ref{Name: "%rd", Offset: 10}}},
		"[g].unified":                &syntax.Address{Parts: []syntax.Expr{ref("g")}},
		"[t, {x, _}]":                &syntax.Address{Parts: []syntax.Expr{ref("t"), &syntax.Vector{Elems: []syntax.Expr{ref("x"), ref("_")}}}},
	} {
		if diff := cmp.Diff(want, parseInstr(t, "op "+text+";").Operands[0], ignorePositions); diff != "" {
			t.Errorf("%s (-want +got):\n%s", text, diff)
		}
	}
}

func TestInstruction(t *testing.T) {
	got := parseInstr(t, ".loc 2 7 1, function_name $L+2, inlined_at 1 1 1\n@ ! p tex.2d.L2::128B/**/a // ;\n;")
	want := &syntax.Instr{
		Guard: &syntax.Ref{Name: "p", Not: true}, Opcode: "tex", Modifiers: []syntax.Word{word("2d"), word("L2::128B")},
		Operands: []syntax.Expr{ref("a")}, Loc: syntax.Loc{File: 2, Line: 7},
	}
	if diff := cmp.Diff(want, got, ignorePositions); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestLooseGrammar(t *testing.T) {
	for loose, plain := range map[string]string{
		".func f() .func g .entry k {} .extern .func h()": ".func f(); .func g; .entry k {} .extern .func h();",
		".align 8 .global .u32 x;":                        ".global .align 8 .u32 x;",
		".entry k { .extern .func f(); call f; }":         ".entry k { call f; } .extern .func f();",
		".func f { ld.32x32b r, %tid\n.x, .5e1; }":        ".func f { ld .32x32b r, %tid.x, 5.0; }",
	} {
		if diff := cmp.Diff(parse(t, header+plain).Decls, parse(t, header+loose).Decls, ignorePositions, cmpopts.IgnoreFields(syntax.Block{}, "End")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", loose, diff)
		}
	}
}

const module = header + `.address_size 64
# 1 "kernel.cu"
.file 1 "a\\b.cu", 0, 0
.visible .global .attribute(.managed) .align 8 .v2 .u32 g[][2];
.entry k(.param .u64 .ptr.global.align 16 p) .reqntid 8, 4 .pragma "nounroll"; {
	.reg .b32 r<3>;
	T: .branchtargets L<2>;
}
.section .debug_info { .b8 1, 2 .b32 .debug_abbrev }
`

func TestModuleAsPeopleSaveIt(t *testing.T) {
	want := &syntax.File{
		Version: syntax.Version{Major: 8, Minor: 3}, Target: []syntax.Word{word("sm_80")}, AddressSize: 64,
		SourceFiles: map[int]string{1: `a\b.cu`},
		Decls: []syntax.Decl{
			&syntax.Var{Linkage: syntax.Visible, Space: word("global"), Align: 8, Vector: 2, Type: word("u32"), Name: "g", Dims: []int64{0, 2}},
			&syntax.Func{
				Entry: true, Name: "k",
				Signature: syntax.Signature{
					Params:     []*syntax.Var{{Space: word("param"), Type: word("u64"), Name: "p", Pointer: &syntax.Pointer{Space: "global", Align: 16}}},
					Attributes: []syntax.Attribute{{Word: word("reqntid"), Values: []int64{8, 4}}},
				},
				Body: &syntax.Block{Stmts: []syntax.Stmt{
					&syntax.Var{Space: word("reg"), Type: word("b32"), Name: "r", IsRange: true, Count: 3},
					&syntax.Targets{Word: word("T"), Names: []syntax.Word{word("L0"), word("L1")}},
				}},
			},
		},
	}
	ignore := cmp.Options{ignorePositions, cmpopts.IgnoreFields(syntax.File{}, "Source"), cmpopts.IgnoreFields(syntax.Block{}, "End")}
	for _, text := range []string{module, "\uFEFF" + strings.ReplaceAll(module, "\n", "\r\n") + "\x00\x00"} {
		if diff := cmp.Diff(want, parse(t, text), ignore); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestLimits(t *testing.T) {
	function := func(body string) string { return ".func f {" + body + "}" }
	targets := func(list string) string { return function("T: .branchtargets " + list + ";") }
	const ranges = "ranges that stand for more"
	for _, test := range []struct{ within, past, want string }{
		{targets("L<65536>") + function(".reg .b8 r<9>;"), targets("L<65536>") + ".global .b8 a<1>;", ranges},
		{targets("L<32768>") + targets("L<32768>"), targets("L<32768>") + targets("L<32769>") + targets("L<32769>"), ranges},
		{"", targets(strings.Repeat("L", 4097) + "<4096>"), ranges},
		{"", ".global .b8 aa<9223372036854775807>;", ranges},
		{function(strings.Repeat(";", 1<<18)) + function(";"), function(strings.Repeat(";", 1<<18+9)), "a function of more than"},
		{strings.Repeat(".func f;", 1<<18), strings.Repeat(".func f;", 1<<18+9), "a module of more than"},
		{function(strings.Repeat("{", 199) + strings.Repeat("}", 199)), function(strings.Repeat("{", 200) + strings.Repeat("}", 200)), "nesting"},
		{".global .b8 " + strings.Repeat("a", 1<<16) + ";", ".global .b8 " + strings.Repeat("a", 1<<16+1) + ";", "a word of more"},
	} {
		parse(t, header+test.within)
		_, err := syntax.Parse("in.ptx", []byte(header+test.past))
		if text := fmt.Sprint(err); strings.Count(text, "in.ptx:") != 1 || !strings.Contains(text, "not supported: "+test.want) {
			t.Errorf("%.60s: got %v, want one refusal that says %q", test.past, err, test.want)
		}
	}
}

func TestErrors(t *testing.T) {
	deep := func(text string) string { return strings.Repeat(text, 100000) }
	for text, want := range map[string][]string{
		"int main() {}":                            {`1:1: expected .version, found "int"`},
		".version 8.3\n.func f;":                   {"2:1: expected .target"},
		header + "/* open":                         {"3:1: the comment never ends"},
		header + "#include <x>":                    {"3:1: not supported: preprocessor"},
		header + ".func f {\nret;":                 {"3:9: the file ends before"},
		header + ".global .align 3 .b8 a;":         {"3:16: the alignment 3"},
		header + ".global .u64 a = 1 / 0, b = 09;": {"3:20: division by zero"},
		header + ".func f {\nadd a, b\nadd a, b+c;\nmov {a, }, 0f1;\nmov a, 1_0;\nmov a, ` 1;\n}": {
			`4:9: expected ";"`, "5:8: expected a constant", "6:9: expected an operand", "7:8: malformed number", "8:8: unexpected character",
		},
		header + ".func f " + deep("{"):           {"3:209: not supported: nesting"},
		header + ".global .u8 a = " + deep("("):   {"3:217: not supported: nesting"},
		header + ".global .u8 a = " + deep("-"):   {"3:217: not supported: nesting"},
		header + ".global .u8 a = " + deep("{"):   {"3:217: not supported: nesting"},
		header + ".global .u8 a = " + deep("1?"):  {"3:417: not supported: nesting"},
		header + ".global .u8 " + deep("a") + ";": {"3:13: not supported: a word of more"},
	} {
		_, err := syntax.Parse("in.ptx", []byte(text))
		if err == nil || strings.Count(err.Error(), "in.ptx:") != len(want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
			continue
		}
		for _, message := range want {
			if !strings.Contains(err.Error(), "in.ptx:"+message) {
				t.Errorf("%.60q: got %v, want %q", text, err, message)
			}
		}
	}
}
