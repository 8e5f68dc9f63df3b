package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/internal"
	ptxruntime "github.com/ptxgo/ptxgo/runtime"
)

const (
	modulePath = "github.com/ptxgo/ptxgo"
	driverPath = modulePath + "/internal/run/driver"
)

// A Workspace is a folder with a Go module that needs no network: a copy of the runtime and the driver,
// generated packages, and a main package.
type Workspace struct {
	Dir string
	// Tags are build tags, separated by commas.
	Tags string
	// GOARCH is the architecture to build for. If it is empty, the environment decides.
	GOARCH string
	// Profile builds a program that has symbols, and that can write a CPU profile.
	Profile bool
}

// Create fills the folder with all that does not depend on the kernels.
func (w *Workspace) Create() (err error) {
	if w.Dir, err = filepath.Abs(w.Dir); err != nil {
		return err
	}
	goMod := []byte("module " + modulePath + "\n\n// Written by ptxgo run.\n\ngo 1.25.0\n")
	entries, _ := os.ReadDir(w.Dir)
	if old, _ := os.ReadFile(filepath.Join(w.Dir, "go.mod")); len(entries) > 0 && string(old) != string(goMod) {
		return fmt.Errorf("%s holds files that ptxgo run did not write; name a new folder", w.Dir)
	}
	return errors.Join(
		w.writeFile("go.mod", goMod),
		w.copySource("runtime", ptxruntime.Source),
		w.copySource("internal", internal.DriverSource),
	)
}

func (w *Workspace) copySource(dir string, source fs.FS) error {
	if err := os.RemoveAll(filepath.Join(w.Dir, dir)); err != nil {
		return err
	}
	return fs.WalkDir(source, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(path, "_test.go") {
			return err
		}
		data, err := fs.ReadFile(source, path)
		if err != nil {
			return err
		}
		return w.writeFile(filepath.Join(dir, path), data)
	})
}

func (w *Workspace) writeFile(name string, data []byte) error {
	path := filepath.Join(w.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// PackageDir returns the folder of the generated package called name.
func (w *Workspace) PackageDir(name string) string { return filepath.Join(w.Dir, "generated", name) }

// ImportPath returns the path by which the go command knows the generated package called name.
func ImportPath(name string) string { return modulePath + "/generated/" + name }

// Build links generated packages into one program. An error holds the output of the go command.
func (w *Workspace) Build(ctx context.Context, packages []string) error {
	if err := w.mainFile(packages).Save(filepath.Join(w.Dir, "main.go")); err != nil {
		return err
	}
	args := []string{"-o", w.program()}
	if !w.Profile {
		args = append(args, "-ldflags=-s -w")
	}
	return w.Go(ctx, "build", append(args, ".")...)
}

// Go runs a subcommand of the go command in the workspace. An error holds its output.
func (w *Workspace) Go(ctx context.Context, subcommand string, args ...string) error {
	// Without its path in the key, the go command's cache knows the runtime in whichever folder it is copied to.
	// A profile needs the paths, to show source lines.
	flags := []string{subcommand, "-mod=mod", "-buildvcs=false", "-tags=" + w.Tags, fmt.Sprint("-trimpath=", !w.Profile)}
	cmd := exec.CommandContext(ctx, "go", append(flags, args...)...)
	cmd.Dir = w.Dir
	goos, goarch := w.platform()
	cmd.Env = append(cmd.Environ(), "GO111MODULE=on", "GOWORK=off", "GOOS="+goos, "GOARCH="+goarch)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("go %s: %w\n%s", subcommand, err, strings.TrimSpace(string(output)))
	}
	return nil
}

func (w *Workspace) mainFile(packages []string) *jen.File {
	loaders := jen.Dict{}
	for _, name := range packages {
		loaders[jen.Lit(name)] = jen.Qual(ImportPath(name), loaderName)
	}
	program := jen.Dict{jen.Id("Packages"): jen.Map(jen.String()).Qual(driverPath, "Loader").Values(loaders)}
	if w.Profile {
		program[jen.Id("StartProfile")] = jen.Qual("runtime/pprof", "StartCPUProfile")
		program[jen.Id("StopProfile")] = jen.Qual("runtime/pprof", "StopCPUProfile")
	}
	f := jen.NewFile("main")
	f.Func().Id("main").Params().Block(jen.Qual(driverPath, "Main").Call(jen.Qual(driverPath, "Program").Values(program)))
	return f
}

func (w *Workspace) platform() (goos, goarch string) {
	return cmp.Or(os.Getenv("GOOS"), runtime.GOOS), cmp.Or(w.GOARCH, os.Getenv("GOARCH"), runtime.GOARCH)
}

func (w *Workspace) program() string {
	if goos, _ := w.platform(); goos == "windows" {
		return filepath.Join(w.Dir, "program.exe")
	}
	return filepath.Join(w.Dir, "program")
}

// Command returns the command that runs a package of the built program; [driver.Main] describes args.
func (w *Workspace) Command(ctx context.Context, pkg string, args ...string) *exec.Cmd {
	return w.Exec(ctx, append([]string{w.program(), "-package", pkg}, args...)...)
}

// Exec returns the command that runs any program built in the workspace.
// For a foreign platform it goes through go_GOOS_GOARCH_exec if that is on the PATH, as `go run` does.
func (w *Workspace) Exec(ctx context.Context, argv ...string) *exec.Cmd {
	if goos, goarch := w.platform(); goos != runtime.GOOS || goarch != runtime.GOARCH {
		if emulator, err := exec.LookPath(fmt.Sprintf("go_%s_%s_exec", goos, goarch)); err == nil {
			argv = append([]string{emulator}, argv...)
		}
	}
	return exec.CommandContext(ctx, argv[0], argv[1:]...)
}
