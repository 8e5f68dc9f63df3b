package golang_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/lower"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/gen/golang"
	"github.com/ptxgo/ptxgo/internal/test/golden"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

func readArchive(t *testing.T, name string) golden.Archive {
	return golden.Read(t, filepath.Join("testdata", name+".txtar"))
}

// compare holds files against the last parts of an archive.
func compare(t *testing.T, archive golden.Archive, files ...[]byte) {
	t.Helper()
	for i, want := range archive.Files[len(archive.Files)-len(files):] {
		archive.Part(t, want.Name, string(files[i]))
	}
}

func file(constraint, pkg string, parts ...golang.Source) []byte {
	all := golang.Join(parts...)
	return append(golang.Head("A test.", constraint, pkg, all.Imports), all.Text...)
}

// portable returns the portable file of a module, in the package pkg, with more at its end.
func portable(module *ssa.Module, pkg string, more ...golang.Source) []byte {
	printer := golang.New(module, "input", nil)
	var code []golang.Source
	for _, kernel := range module.Kernels {
		code = append(code, printer.Portable(kernel))
	}
	for _, fn := range module.Planned {
		code = append(code, printer.DeviceFunction(fn))
	}
	return file("", pkg, slices.Concat([]golang.Source{printer.Tables()}, code, more)...)
}

// TestThreadFunctions prints what lowering makes, so that no optimisation changes the answers.
func TestThreadFunctions(t *testing.T) {
	for _, name := range []string{"flow", "memory", "calls"} {
		t.Run(name, func(t *testing.T) {
			archive := readArchive(t, name)
			source, err := syntax.Parse("input.ptx", archive.Files[0].Data)
			if err != nil {
				t.Fatal(err)
			}
			module, err := lower.Module(source)
			if err != nil {
				t.Fatal(err)
			}
			module.Planned = module.Funcs
			for _, kernel := range module.Kernels {
				split.WaitEverywhere(kernel.Func, func(*ssa.Value) bool { return false })
				kernel.Go = &ssa.GoPlan{Plan: ssa.Threads, Func: kernel.Func}
			}
			file := portable(module, "kernels")
			compare(t, archive, file)
			goTool(t, file, "vet")
		})
	}
}

// blockModule has a kernel that does each thing that planning adds, and then a chain of fused multiply-adds.
func blockModule(chain int) *ssa.Module {
	b := ssa.NewBuilder(ssa.NewFunc("block"))
	b.Pos.Line = 7
	index := b.Emit(ssa.OpFrameLoad, ssa.I32, 0, nil, b.Int(ssa.I32, 0))
	b.Emit(ssa.OpSetThread, ssa.Void, 0, nil, index)
	b.Emit(ssa.OpFrameStore, ssa.Void, 64, nil, index, b.OpImm(ssa.OpEq, b.Special(ssa.TidY), 0))
	b.Emit(ssa.OpPoll, ssa.Void, 0, nil)

	probes := []ssa.Probe{{Offset: 4, Size: 4, Pos: diag.Pos{Line: 8}}}
	b.Emit(ssa.OpCheck, ssa.Void, 0, &ssa.Span{Space: ssa.Local, Start: 4, Size: 4, Align: 4, Probes: probes}, index)
	x := b.Emit(ssa.OpLoad, ssa.F32, 4, &ssa.Access{Space: ssa.Local, Elem: ssa.ElemF32, Count: 1, Proven: true}, index)

	global := &ssa.Access{Space: ssa.Global, Elem: ssa.ElemF32, Count: 1}
	address := b.Emit(ssa.OpParam, ssa.I64, 0, ssa.ElemI64)
	pair := b.Emit(ssa.OpLocate, ssa.Ptr, 0, &ssa.Span{Space: ssa.Global, Start: -4, Size: 8, Align: 4}, address)
	y, z := b.Emit(ssa.OpLoad, ssa.F32, -4, global, pair), b.Emit(ssa.OpLoad, ssa.F32, 0, global, pair)
	sum := &ssa.Variable{Type: ssa.F32}
	b.Write(sum, b.Op(ssa.OpFMA, x, z, y))
	b.Count("trip", index, b.Int(ssa.I32, 1), func(*ssa.Value) {
		for range chain {
			b.Write(sum, b.Op(ssa.OpFMA, b.Read(sum), y, z))
		}
	})
	x = b.Read(sum)
	single := b.Emit(ssa.OpLocate, ssa.Ptr, 0, &ssa.Span{Space: ssa.Global, Size: 4, Align: 4, Aligned: true, Window: 1, Write: true}, address)
	b.Store(global, single, x)
	b.Return()
	b.Finish()

	kernel := &ssa.Kernel{Name: "block"}
	kernel.Go, kernel.Windows = &ssa.GoPlan{Plan: ssa.Loops, Func: b.Func, Frame: 4160}, 2
	return &ssa.Module{Kernels: []*ssa.Kernel{kernel}}
}

func TestBlockFunction(t *testing.T) {
	module, shared := blockModule(1), ssa.NewFunc("shared")
	module.Kernels[0].Lanes = []*ssa.LanesPlan{{
		Unit: target.AVX512,
		Func: ssa.NewFunc("lanes"), Multiple: 8, Frame: 128, Setup: ssa.NewFunc("setup"),
		CallOuts: []ssa.CallOut{{Func: shared, Pos: diag.Pos{Line: 3}}, {Func: shared, Pos: diag.Pos{Line: 4}}, {
			Pos: diag.Pos{Line: 5}, Operands: []int{0, 0, 0, 0, 2}, Results: [][]int64{{64, 128}},
			Access: &callout.Access{Space: callout.Shared, Size: 2, Count: 1, Signed: true, Address: []callout.Term{{Type: callout.U32, Scale: 1}}},
		}},
	}}
	kernel := module.Kernels[0]
	stub := golang.New(module, "input", nil).Lanes(kernel, []golang.Assembled{{LanesPlan: kernel.Lanes[0], Spill: 64, Features: []string{"AVX2"}, Sites: []ssa.Site{
		{CallOut: 1}, {CallOut: 0}, {CallOut: 2, Operands: []string{"AX", "BX", "$0", "$8", "Z1", "-128"}, Results: map[int64]string{64: "Z1"}},
	}}})
	compare(t, readArchive(t, "block"), portable(module, "kernels"), file("amd64", "kernels", stub))
}

func TestHugeFunctionsFallBackOnCalls(t *testing.T) {
	file := portable(blockModule(2000), "kernels")
	if branches := strings.Count(string(file), "\tif "); branches > 600 {
		t.Errorf("the function has %d branches", branches)
	}
	goTool(t, file, "vet")
}

func TestGoInlinesTheHotPaths(t *testing.T) {
	always := []string{"SetThread", "TidY", "Tick", "Local", "LocalSize", "Window", "Holds", "At"}
	for chain, hot := range map[int][]string{1: {"FMA32"}, 260: {"WideFMA", "MayTie"}} {
		report := goTool(t, portable(blockModule(chain), "kernels"), "build", "-gcflags=-m")
		for _, name := range slices.Concat(always, hot) {
			if !strings.Contains(report, "."+name+"\n") {
				t.Errorf("with %d multiply-adds, Go does not inline %s", chain, name)
			}
		}
	}
}
