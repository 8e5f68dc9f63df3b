package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/ptxgo/ptxgo/gen"
)

const infoUsage = `ptxgo info describes the kernels in each FILE: what they take, what they use, and how they run.

Usage:
  ptxgo info [flags] FILE...

Examples:
  ptxgo info saxpy.ptx
  ptxgo info -json -arch sm_80 libfilters.so
`

func info(args []string) error {
	c := newCommandLine("ptxgo info", infoUsage)
	c.addKernelFlags()
	asJSON := c.Bool("json", false, "print JSON")
	files, err := c.parse(args)
	if err != nil {
		return err
	}
	inputs, err := c.readInputs(files)
	if err != nil {
		return err
	}
	kernels, err := withProgress(gen.Describe, inputs, c.opts)
	if err != nil {
		return err
	}
	if !*asJSON {
		return printTable(kernels)
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	out.SetEscapeHTML(false)
	return out.Encode(kernels)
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
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := table.Write([]byte(text.String())); err != nil {
		return err
	}
	return table.Flush()
}
