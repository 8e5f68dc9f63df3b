package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/container"
	"github.com/ptxgo/ptxgo/gen"
)

// A commandLine is the flags of one command, with those that all commands share.
type commandLine struct {
	*flag.FlagSet
	usage string
	opts  gen.Options
}

var archPattern = regexp.MustCompile(`^(?:sm_|compute_)?([1-9]\d{1,2})([af]?)$`)

var variants = map[string]container.Variant{"f": container.Family, "a": container.Specific}

func newCommandLine(name, usage string) *commandLine {
	c := &commandLine{FlagSet: flag.NewFlagSet(name, flag.ContinueOnError), usage: usage}
	c.SetOutput(io.Discard)
	c.Func("arch", "take the PTX for this `architecture` from a fatbin, or compile for it, such as sm_90 (default: the newest that works; sm_80 for source)", func(s string) (err error) {
		match := archPattern.FindStringSubmatch(s)
		if match == nil {
			return errors.New("want a name such as sm_80")
		}
		c.opts.Variant = variants[match[2]]
		c.opts.Arch, err = strconv.Atoi(match[1])
		return err
	})
	c.Func("plan", "allow no faster `plan` than threads, loops or lanes", func(s string) error {
		return c.opts.Plan.UnmarshalText([]byte(s))
	})
	c.BoolVar(&c.opts.NoOptimise, "O0", false, "turn optimisation off")
	return c
}

// addKernelFlags adds the flags that say which kernels are wanted, and how Go calls them.
func (c *commandLine) addKernelFlags() {
	c.Func("kernel", "take only the kernels with this PTX, C++ or Go `name`, in which * and ? are wildcards; may be repeated", appendTo(&c.opts.Kernels))
	c.Func("sig", "a kernel's `signature`: [GoName=][input:]kernel[(parameters)] [block=XxYxZ] [shared=BYTES]; may be repeated", appendTo(&c.opts.Signatures))
	c.Func("sigfile", "read signatures from a `file`, one on each line; may be repeated", appendTo(&c.opts.SignatureFiles))
	c.Func("targets", "write assembly only for this `list` of "+strings.Join(gen.Targets(), ",")+" (default: all)", func(s string) error {
		for name := range strings.SplitSeq(s, ",") {
			if name = strings.TrimSpace(name); !slices.Contains(gen.Targets(), name) {
				return errors.New("want some of " + strings.Join(gen.Targets(), ","))
			}
			c.opts.Targets = append(c.opts.Targets, name)
		}
		return nil
	})
	c.StringVar(&c.opts.Compiler, "cc", "", "compile CUDA source with this nvcc or clang `program` (default: the first that is found)")
	c.opts.Warn = func(text string) { fmt.Fprintln(os.Stderr, text) }
	c.BoolVar(&c.opts.Link, "link", false, "link all the inputs into one module (default: only those that use each other)")
	c.StringVar(&c.opts.Keep, "keep", "", "save the extracted PTX, and the SSA after each pass, in this `folder`")
}

func appendTo(list *[]string) func(string) error {
	return func(s string) error {
		*list = append(*list, s)
		return nil
	}
}

// parse parses args, in which flags may also follow files, and returns the files.
// What follows "--" is for the CUDA compiler if CUDA source comes before it, and is otherwise files.
func (c *commandLine) parse(args []string) (files []string, err error) {
	for len(args) > 0 {
		if err := c.Parse(args); errors.Is(err, flag.ErrHelp) {
			fmt.Print(c.usage, "\nFlags:\n")
			c.SetOutput(os.Stdout)
			c.PrintDefaults()
			return nil, err
		} else if err != nil {
			return nil, c.usageError(err.Error())
		}
		rest := c.Args()
		if parsed := len(args) - len(rest); len(rest) == 0 || parsed > 0 && args[parsed-1] == "--" {
			if slices.ContainsFunc(files, gen.IsCUDA) {
				c.opts.CompilerFlags, rest = rest, nil
			}
			return append(files, rest...), nil
		}
		files, args = append(files, expand(rest[0])...), rest[1:]
	}
	return files, nil
}

// expand returns the files that match a pattern such as *.cu, since go generate uses no shell.
func expand(name string) []string {
	if _, err := os.Stat(name); err != nil {
		if matches, _ := filepath.Glob(name); len(matches) > 0 {
			return matches
		}
	}
	return []string{name}
}

func (c *commandLine) usageError(message string) error { return usageError{c.Name(), message} }

// readInputs reads the files, of which "-" is standard input.
func (c *commandLine) readInputs(files []string) ([]gen.Input, error) {
	if len(files) == 0 {
		return nil, c.usageError("no input file")
	}
	inputs := make([]gen.Input, len(files))
	for i, file := range files {
		var err error
		switch {
		case slices.Contains(files[:i], file):
			err = c.usageError(file + " is given twice")
		case file == "-":
			inputs[i], err = gen.ReadInputFrom("stdin", os.Stdin)
		default:
			inputs[i], err = gen.ReadInput(file)
		}
		if err != nil {
			return nil, err
		}
	}
	return inputs, nil
}
