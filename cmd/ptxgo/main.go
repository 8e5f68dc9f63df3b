// Ptxgo compiles NVIDIA PTX to a Go package that runs the kernels on the CPU.
//
// Usage:
//
//	ptxgo [flags] FILE...          generate a package
//	ptxgo info [flags] FILE...     describe the kernels
//	ptxgo run [flags] launch.json  run a launch file
//
// Each takes -h. The exit status is 1 for bad input or a kernel's fault, and 2 for wrong usage.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/ptxgo/ptxgo/internal/run"
)

func main() {
	defer runtime.KeepAlive(paceCollector())
	command, args := generate, os.Args[1:]
	if len(args) > 0 {
		switch args[0] {
		case "info":
			command, args = info, args[1:]
		case "run":
			command, args = runLaunchFile, args[1:]
		case "help":
			args = []string{"-h"}
		}
	}
	os.Exit(report(command(args)))
}

// paceCollector lets the heap grow by 80 MiB, and a quarter of what is live, between collections. A compilation makes much
// garbage, so a small heap is best left alone, and a large one is mostly finished text, which costs nothing to scan.
// The ballast is never touched, so it takes no memory, but the collector counts it.
func paceCollector() (ballast []byte) {
	if os.Getenv("GOGC") != "" {
		return nil
	}
	debug.SetGCPercent(25)
	return make([]byte, 320<<20)
}

// A usageError is a mistake on the command line.
type usageError struct {
	command, message string
}

func (e usageError) Error() string {
	return fmt.Sprintf("%s: %s\nRun '%[1]s -h' for usage.", e.command, e.message)
}

// report prints err, and returns the exit status for it.
func report(err error) int {
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case errors.Is(err, run.ErrReported):
		return 1
	}
	fmt.Fprintln(os.Stderr, err)
	if errors.As(err, new(usageError)) {
		return 2
	}
	return 1
}
