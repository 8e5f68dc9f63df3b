// Runcases runs the cases in and below the given folders, with one `go build` for each plan,
// and compares them with their answers.
//
//	go run ./internal/test/casetest/runcases -plan threads,lanes testdata/cases/basic
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/internal/test/casetest"
)

var (
	config   casetest.Config
	plans    = flag.String("plan", "lanes", "the fastest `plans` to allow, one run for each: any of threads,loops,lanes")
	keep     = flag.String("keep", "", "build in this `folder`, and leave it")
	maxLines = flag.Int("lines", 6, "how many lines of each failure to show")
	verbose  = flag.Bool("v", false, "list the kernels that get a slower plan than allowed, and why")
)

func main() {
	casetest.Init()
	log.SetFlags(0)
	flag.BoolVar(&config.NoOptimise, "O0", false, "turn optimisation off")
	flag.BoolVar(&config.Typed, "typed", false, "generate the typed API too")
	flag.BoolVar(&config.Vet, "vet", false, "run go vet on the generated code")
	flag.StringVar(&config.Tags, "tags", "", "build `tags`, such as purego")
	flag.StringVar(&config.GOARCH, "goarch", "", "the `architecture` to build for")
	flag.DurationVar(&config.Timeout, "timeout", 0, "the limit for generating one case, and for running it (default 1m)")
	flag.Parse()
	if err := runPlans(); err != nil {
		log.Fatal(err)
	}
}

func runPlans() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dirs, err := casetest.Find(flag.Args()...)
	if err != nil {
		return err
	}
	var failures []error
	for name := range strings.SplitSeq(*plans, ",") {
		if err := config.Plan.UnmarshalText([]byte(name)); err != nil {
			return err
		}
		config.Narrow = config.Plan == gen.Lanes && cmp.Or(config.GOARCH, runtime.GOARCH) == "amd64"
		failures = append(failures, runPlan(ctx, dirs))
	}
	return errors.Join(failures...)
}

func runPlan(ctx context.Context, dirs []string) (err error) {
	scratch := filepath.Join(*keep, config.Plan.String())
	if *keep == "" {
		if scratch, err = os.MkdirTemp("", "ptxgo-cases-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	}
	results, err := casetest.Run(ctx, scratch, dirs, config)
	if err != nil {
		return err
	}
	failed, kernels, onPlan := 0, 0, 0
	for _, r := range results {
		if err := r.Check(); err != nil {
			failed++
			lines := slices.Collect(strings.Lines(err.Error()))
			fmt.Printf("FAIL %s: %s\n", r.Name, strings.TrimSpace(strings.Join(lines[:min(len(lines), *maxLines)], "\t")))
		}
		for _, k := range r.Kernels {
			if kernels++; k.Plan == config.Plan {
				onPlan++
			} else if *verbose {
				fmt.Printf("slower %s: %s: %s\n", r.Name, k.Name, k.PlanSummary())
			}
		}
	}
	fmt.Printf("%v: %d of %d runs pass; %d of %d kernels have this plan\n", config.Plan, len(results)-failed, len(results), onPlan, kernels)
	if failed > 0 {
		return fmt.Errorf("%v: %d failed", config.Plan, failed)
	}
	return nil
}
