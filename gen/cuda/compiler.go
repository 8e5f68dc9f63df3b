package cuda

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Options says how to compile a source file.
type Options struct {
	Compiler string   // nvcc or clang, as a name or a path; if it is empty, the first that is found
	Arch     string   // such as sm_90a; if it is empty and no flag names one, defaultArch
	Flags    []string // for the compiler
}

// defaultArch has nearly all that kernels use, and every compiler since 2020 knows it.
const defaultArch = "sm_80"

// ErrNoCompiler is the cause of the error for a machine without a CUDA compiler.
var ErrNoCompiler = errors.New("there is no CUDA compiler")

const installAdvice = "hint: install nvcc, which needs no GPU: it is in NVIDIA's CUDA toolkit, and in the conda-forge package cuda-nvcc.\n" +
	"      clang works too, with the headers of a toolkit that it supports. Put either on the PATH, or name it with -cc"

// lacksToolkit matches what clang says if it has no toolkit, or one that it cannot read.
var lacksToolkit = regexp.MustCompile(`cannot find CUDA installation|__clang_cuda_runtime_wrapper\.h:.*fatal error`)

// A dialect is the flags of one compiler.
type dialect struct {
	always    []string // these come first, so that the user's override them
	arch      string   // what comes before the architecture's name
	code      []string // for optimised code with line numbers
	debug     []string // for names and types
	namesArch []string // the starts of the flags that choose an architecture
}

var (
	nvcc = dialect{
		always: []string{"-ptx"},
		arch:   "-arch=",
		code:   []string{"-lineinfo"},
		debug: []string{
			"-G", "-w",
			"-Xcicc", "--no_remove_unneeded_entities", // or a struct has no members unless the code happens to use one
			"-Dgrid_constant=unused", // or a __grid_constant__ parameter is left out
		},
		namesArch: []string{"-arch", "--gpu-architecture", "-gencode", "--generate-code"},
	}
	clang = dialect{
		always:    []string{"-x", "cuda", "--cuda-device-only", "-S", "-O3", "-fuse-cuid=none"},
		arch:      "--cuda-gpu-arch=",
		code:      []string{"-gline-tables-only"},
		debug:     []string{"-g", "-w", "-fstandalone-debug", "--cuda-noopt-device-debug"},
		namesArch: []string{"--cuda-gpu-arch", "--offload-arch"},
	}
)

// A compiler is a program that has been found.
type compiler struct {
	dialect
	path string
}

// programName returns "nvcc" for a path such as bin/nvcc.exe.
func programName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".exe") }

func (o Options) find() (compiler, error) {
	candidates := []string{o.Compiler}
	if o.Compiler == "" {
		toolkit := cmp.Or(os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"))
		candidates = []string{"nvcc", "clang++", "clang"}
		if toolkit != "" {
			candidates = slices.Insert(candidates, 1, filepath.Join(toolkit, "bin", "nvcc"))
		}
	}
	for _, name := range candidates {
		path, err := exec.LookPath(name)
		switch {
		case err != nil:
		case strings.Contains(programName(path), "clang"):
			return compiler{clang, path}, nil
		default:
			return compiler{nvcc, path}, nil
		}
	}
	if o.Compiler != "" {
		return compiler{}, fmt.Errorf("%w at %s\n%s", ErrNoCompiler, o.Compiler, installAdvice)
	}
	return compiler{}, fmt.Errorf("%w\n%s", ErrNoCompiler, installAdvice)
}

// flags returns the user's flags, after one for the architecture unless they have their own.
func (d dialect) flags(o Options) []string {
	for _, flag := range o.Flags {
		if slices.ContainsFunc(d.namesArch, func(start string) bool { return strings.HasPrefix(flag, start) }) {
			return o.Flags
		}
	}
	return append([]string{d.arch + cmp.Or(o.Arch, defaultArch)}, o.Flags...)
}

// run compiles source to the file out, and returns its text and the compiler's warnings.
func (c compiler) run(source, out string, flags ...[]string) (ptx []byte, warnings string, err error) {
	if strings.HasPrefix(source, "-") || strings.HasPrefix(source, "@") {
		source = "." + string(filepath.Separator) + source
	}
	output, err := exec.Command(c.path, slices.Concat(c.always, slices.Concat(flags...), []string{"-o", out, source})...).CombinedOutput()
	output = bytes.TrimSpace(output)
	if err != nil {
		if lacksToolkit.Match(output) {
			output = fmt.Appendf(output, "\n%s", installAdvice)
		}
		return nil, "", fmt.Errorf("%s failed: %w\n%s", programName(c.path), err, output)
	}
	ptx, err = os.ReadFile(out)
	return bytes.ReplaceAll(ptx, []byte("\r\n"), []byte("\n")), string(output), err
}
