package gen

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/pprof/profile"
)

const profiledPTX = `.version 8.0
.target sm_80
.address_size 64
.entry root(.param .u64 a) .reqntid 32
{
	.reg .b32 %t, %x;
	.reg .b64 %a;
	ld.param.u64 %a, [a];
	mov.u32 %t, %tid.x;
	mad.wide.u32 %a, %t, 4, %a;
	ld.global.f32 %x, [%a];
	sqrt.rn.f32 %x, %x;
	div.rn.f32 %x, 1.5, %x;
	st.global.f32 [%a], %x;
}
`

// profileOf returns a profile of a generated file, with so much time at the first use of each instruction.
func profileOf(t *testing.T, file File, times map[string]time.Duration) *Profile {
	t.Helper()
	lines := strings.Split(string(file.Data), "\n")
	lineOf := func(text string) int {
		return 1 + slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), text) })
	}
	start := lineOf("TEXT")
	symbol, _, _ := strings.Cut(strings.TrimPrefix(lines[start-1], "TEXT ·"), "(")
	function := &profile.Function{ID: 1, Name: "example.com/other." + symbol, Filename: file.Name, StartLine: int64(start)}
	p := profile.Profile{SampleType: []*profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}}, Function: []*profile.Function{function}}
	for instruction, spent := range times {
		location := &profile.Location{ID: uint64(len(p.Location) + 1), Line: []profile.Line{{Function: function, Line: int64(lineOf(instruction))}}}
		p.Location = append(p.Location, location)
		p.Sample = append(p.Sample, &profile.Sample{Location: []*profile.Location{location}, Value: []int64{int64(spent)}})
	}
	var data bytes.Buffer
	if err := p.Write(&data); err != nil {
		t.Fatal(err)
	}
	read, err := ReadProfile(&data)
	if err != nil {
		t.Fatal(err)
	}
	return read
}

func TestProfileGivesTimeToLinesOfPTX(t *testing.T) {
	opts := Options{Targets: []string{"avx2"}}
	p, err := Generate([]Input{{Name: "first.ptx", Data: []byte(profiledPTX)}}, opts)
	if err != nil {
		t.Fatal(err)
	}
	assembly := p.Files[slices.IndexFunc(p.Files, func(f File) bool { return strings.HasSuffix(f.Name, "amd64.s") })]
	times := profileOf(t, assembly, map[string]time.Duration{"VSQRTPS": time.Second, "VDIVPS": 3 * time.Second, "RET": time.Millisecond})

	got, err := times.Explain([]Input{{Name: "renamed.ptx", Data: []byte(profiledPTX)}}, opts)
	if err != nil || len(got) != 1 {
		t.Fatalf("got %v, %v; want one version", got, err)
	}
	want := []SlowLine{{Place: "line 13", Instruction: "div.rn.f32", Time: 3 * time.Second}, {Place: "line 12", Instruction: "sqrt.rn.f32", Time: time.Second}}
	if diff := cmp.Diff(want, got[0].Lines); diff != "" || got[0].Time != 4*time.Second+time.Millisecond {
		t.Errorf("%v in all; lines (-want +got):\n%s", got[0].Time, diff)
	}
}
