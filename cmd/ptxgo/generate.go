package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/gen"
)

const generateUsage = `ptxgo compiles CUDA source or NVIDIA PTX to a Go package that runs the kernels on the CPU.

Usage:
  ptxgo [flags] FILE...          write NAME_ptx.go and its assembly beside FILE
  ptxgo info [flags] FILE...     describe the kernels
  ptxgo run [flags] launch.json  run a launch file

A FILE is a .cu file, PTX, a fatbin, an object file, a shared library, an archive, or a
C file that holds PTX or a fatbin in an array. "-" is standard input. A .cu file needs
nvcc or clang whenever it has changed; flags for that go last, after "--".

Examples:
  ptxgo saxpy.cu
  ptxgo -o kernels *.cu -- -I include --use_fast_math
  ptxgo -sig "saxpy(n int, a float32, x, y []float32)" saxpy.ptx
  ptxgo -o internal/kernels -kernel blur -kernel sharpen libfilters.so
  ptxgo -check saxpy.ptx
  nvcc -ptx -o - scan.cu | ptxgo -name scan -
`

func generate(args []string) error {
	c := newCommandLine("ptxgo", generateUsage)
	c.addKernelFlags()
	dir := c.String("o", "", "write to this `folder` (default: the input's)")
	c.StringVar(&c.opts.Package, "pkg", "", "the package's `name` (default: that of the folder's Go files, or the folder's)")
	c.StringVar(&c.opts.Name, "name", "", "the `name` of the generated files and module (default: the input's)")
	c.BoolVar(&c.opts.Untyped, "untyped", false, "leave out the typed functions; kernels are launched by name")
	c.BoolVar(&c.opts.AllVariables, "all-variables", false, "keep the variables that only the kernels which are left out could use")
	c.BoolVar(&c.opts.SkipRefused, "skip-refused", false, "leave out the kernels that cannot be translated, and name them")
	c.BoolVar(&c.opts.Sanitize, "sanitize", false, "add code that finds races and uninitialised reads, which the build tag "+gen.SanitizeTag+" selects")
	check := c.Bool("check", false, "write nothing, and exit with status 1 if the generated files are stale")
	verbose := c.Bool("v", false, "report each kernel's plan, and what keeps it off a faster one")
	version := c.Bool("version", false, "print the version")
	files, err := c.parse(args)
	if err != nil {
		return err
	}
	if *version {
		return printVersion()
	}
	inputs, err := c.readInputs(files)
	if err != nil {
		return err
	}
	if *dir, err = c.choosePackage(*dir, files); err != nil {
		return err
	}
	c.opts.Dir, c.opts.Packed = *dir, true
	pkg, err := withProgress(gen.Generate, inputs, c.opts)
	if err != nil {
		return err
	}
	if *verbose || c.opts.SkipRefused {
		for _, k := range pkg.Kernels() {
			if *verbose || k.Refusal != "" {
				fmt.Fprintf(os.Stderr, "%s: %s: %s\n", k.Module, k.Name, k.PlanSummary())
			}
		}
	}
	if *check {
		return checkCurrent(pkg, *dir)
	}
	return pkg.Write(*dir)
}

// choosePackage returns the package's folder and sets its name, where the flags have left those open.
func (c *commandLine) choosePackage(dir string, files []string) (_ string, err error) {
	if dir == "" {
		dir = filepath.Dir(files[0])
		if slices.ContainsFunc(files, func(f string) bool { return filepath.Dir(f) != dir }) {
			return "", c.usageError("the inputs lie in different folders; choose one for the package with -o")
		}
	}
	// go generate runs in the folder of the package that it names.
	if name := os.Getenv("GOPACKAGE"); !strings.HasSuffix(name, "_test") && filepath.Clean(dir) == "." {
		c.opts.Package = cmp.Or(c.opts.Package, name)
	}
	if c.opts.Package == "" {
		c.opts.Package, err = gen.PackageName(dir)
	}
	return dir, err
}

func checkCurrent(pkg *gen.Package, dir string) error {
	stale, err := pkg.Stale(dir)
	if err != nil || len(stale) == 0 {
		return err
	}
	return fmt.Errorf("stale in %s: %s; run the same command without -check", dir, strings.Join(stale, ", "))
}

func printVersion() error {
	version := ""
	if build, ok := debug.ReadBuildInfo(); ok {
		version = build.Main.Version
	}
	_, err := fmt.Println("ptxgo", cmp.Or(version, "(devel)"), runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	return err
}
