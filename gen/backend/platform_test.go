package backend_test

import (
	"fmt"
	"go/build"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/gen/amd64"
	"github.com/ptxgo/ptxgo/gen/arm64"
	"github.com/ptxgo/ptxgo/gen/backend"
)

// platform is an architecture that has assembly.
type platform struct {
	goarch  string
	targets map[ssa.Unit]*backend.Target
	file    func(string, ...backend.Function) []byte

	// scramble returns code that destroys every register that a function uses, as Go may during a call out.
	scramble func(unit) string
}

func platformOf(u unit) platform {
	if arm64.Targets[ssa.Unit(u)] != nil {
		return platform{"arm64", arm64.Targets, arm64.File, scrambleARM64}
	}
	return platform{"amd64", amd64.Targets, amd64.File, scrambleAMD64}
}

func scrambleAMD64(u unit) string {
	text := "\tVZEROALL\n"
	if u == unit(target.AVX512) {
		for i := range 16 {
			text += fmt.Sprintf("\tVPXORD Z0, Z0, Z%d\n\tKXNORD K0, K0, K%d\n", 16+i, i%8)
		}
	}
	for reg := range strings.FieldsSeq("AX BX CX DX SI DI R8 R9 R10 R11 R12 R13 R14 R15") {
		text += "\tMOVQ $-7, " + reg + "\n"
	}
	return text
}

func scrambleARM64(unit) (text string) {
	for i := range 32 {
		if text += fmt.Sprintf("\tVMOVI $7, V%d.B16\n", i); i != 18 && i < 28 {
			text += fmt.Sprintf("\tMOVD $-7, R%d\n", i)
		}
	}
	return text
}

// canRunNEON reports whether the toolchain assembles NEON, and this CPU or an emulator on the PATH runs it.
func canRunNEON() bool {
	_, err := exec.LookPath("go_" + runtime.GOOS + "_arm64_exec")
	return slices.Contains(build.Default.ReleaseTags, "go1.27") && (runtime.GOARCH == "arm64" || err == nil)
}

// onEachUnit runs a test for each unit whose assembly can run here.
func onEachUnit(t *testing.T, test func(*testing.T, unit)) {
	t.Helper()
	runs := map[ssa.Unit]bool{
		target.AVX2:   cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2,
		target.AVX512: cpu.X86.HasAVX512VL && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ,
		target.NEON:   canRunNEON(),
	}
	for _, u := range target.All {
		t.Run(u.Name, func(t *testing.T) {
			if !runs[u] {
				t.Skip("the assembly cannot run here")
			}
			test(t, unit(u))
		})
	}
}
