package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/ptxgo/ptxgo/gen"
)

const infoUsage = `ptxgo info describes the kernels in each FILE: what they take, what they use, and how they run.

Usage:
  ptxgo info [flags] FILE...

Examples:
  ptxgo info saxpy.ptx
  ptxgo info -explain -block 16,16 stencil.ptx
  ptxgo info -profile cpu.prof stencil.ptx
  ptxgo info -json -arch sm_80 libfilters.so
`

func info(args []string) error {
	c := newCommandLine("ptxgo info", infoUsage)
	c.addKernelFlags()
	asJSON := c.Bool("json", false, "print JSON")
	explains := c.Bool("explain", false, "say how each kernel runs in lanes, and which of its lines are slow there")
	profile := c.String("profile", "", "say which lines took the time in this CPU profile `file`")
	var block [3]int
	c.Func("block", "with -explain, the `shape` of the blocks, as X,Y,Z (default: the kernel's own, or 256)", func(s string) error {
		match := shapePattern.FindStringSubmatch(s)
		if match == nil {
			return errors.New("want a shape such as 256 or 16,16")
		}
		for i, size := range match[1:] {
			block[i], _ = strconv.Atoi(cmp.Or(size, "1"))
		}
		return nil
	})
	files, err := c.parse(args)
	if err != nil {
		return err
	}
	if block[0] != 0 && !*explains {
		return c.usageError("-block goes with -explain")
	}
	if *profile != "" && *explains {
		return c.usageError("give -explain or -profile, not both")
	}
	inputs, err := c.readInputs(files)
	if err != nil {
		return err
	}
	if *profile != "" {
		return showProfile(*profile, inputs, c.opts, *asJSON)
	}
	if *explains {
		explain := func(inputs []gen.Input, opts gen.Options) ([]gen.Explanation, error) {
			return gen.Explain(inputs, opts, block)
		}
		return show(explain, printExplanations, inputs, c.opts, *asJSON)
	}
	return show(gen.Describe, printTable, inputs, c.opts, *asJSON)
}

var shapePattern = regexp.MustCompile(`^([1-9]\d{0,3})(?:[,x]([1-9]\d{0,3}))?(?:[,x]([1-9]\d{0,3}))?$`)

func show[T any](describe func([]gen.Input, gen.Options) (T, error), printText func(T) error, inputs []gen.Input, opts gen.Options, asJSON bool) error {
	kernels, err := withProgress(describe, inputs, opts)
	if err != nil {
		return err
	}
	if !asJSON {
		return printText(kernels)
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(kernels)
}

// printExplanations prints how each kernel runs, and then a row for each of its slow lines.
func printExplanations(kernels []gen.Explanation) error {
	var text strings.Builder
	for _, k := range kernels {
		fmt.Fprintf(&text, "%s: %s\n", k.Kernel, k.Summary)
		if len(k.Lines) > 0 {
			text.WriteString("  PTX\tSOURCE\tDEPTH\tINSTRUCTION\tHOW\n")
		}
		for _, line := range k.Lines {
			fmt.Fprintf(&text, "  %s\t%s\t%d\t%s\t%s\n", line.Place, cmp.Or(line.Source, "-"), line.Depth, line.Instruction, line.How)
		}
	}
	return printAligned(text.String())
}

func showProfile(path string, inputs []gen.Input, opts gen.Options, asJSON bool) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	profile, err := gen.ReadProfile(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return show(profile.Explain, printTimes, inputs, opts, asJSON)
}

// printTimes is printExplanations for a profile.
func printTimes(versions []gen.Explanation) error {
	if len(versions) == 0 {
		return errors.New("the profile has no time in the assembly of these kernels; were they generated under the same names?")
	}
	var text strings.Builder
	for _, v := range versions {
		fmt.Fprintf(&text, "%s: %v in %s\n  SHARE\tPTX\tSOURCE\tDEPTH\tINSTRUCTION\tHOW\n", v.Kernel, v.Time, v.Summary)
		for _, line := range v.Lines {
			share := 100 * line.Time.Seconds() / v.Time.Seconds()
			fmt.Fprintf(&text, "  %.0f%%\t%s\t%s\t%d\t%s\t%s\n", share, line.Place, cmp.Or(line.Source, "-"), line.Depth, line.Instruction, cmp.Or(line.How, "-"))
		}
	}
	return printAligned(text.String())
}

// printTable prints a row for each kernel, and then their signatures, which are too wide for a column.
func printTable(kernels []gen.KernelInfo) error {
	var text strings.Builder
	text.WriteString("KERNEL\tMODULE\tREGISTERS\tSHARED\tLOCAL\tCONSTANT\tBARRIERS\tPORTABLE\tPLAN\n")
	for _, k := range kernels {
		if k.Refusal != "" {
			fmt.Fprintf(&text, "%s\t%s\t-\t-\t-\t-\t-\t-\t%s\n", k.Name, k.Module, k.PlanSummary())
			continue
		}
		name, _, _ := strings.Cut(k.Signature, "=")
		shared := fmt.Sprint(k.Shared)
		if k.DynamicShared {
			shared += "+dynamic"
		}
		fmt.Fprintf(&text, "%s\t%s\t%d\t%s\t%d\t%d\t%d\t%s\t%s\n",
			name, k.Module, k.Registers, shared, k.Local, k.Constant, k.Barriers, k.PortablePlan, k.PlanSummary())
	}
	text.WriteString("\nSIGNATURES\n")
	for _, k := range kernels {
		if k.Refusal == "" {
			text.WriteString(k.Signature + "\n")
		}
	}
	return printAligned(text.String())
}

func printAligned(text string) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := table.Write([]byte(text)); err != nil {
		return err
	}
	return table.Flush()
}
