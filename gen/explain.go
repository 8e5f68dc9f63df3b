package gen

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/ptxgo/ptxgo/compiler/flushmode"
	"github.com/ptxgo/ptxgo/compiler/legalise"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/api"
)

// An Explanation says how a kernel runs, for blocks of one shape. Its words may change in any release.
type Explanation struct {
	Kernel  string     `json:"kernel"`  // its name in Go
	Summary string     `json:"summary"` // the version that it gets, or why it gets none
	Lines   []SlowLine `json:"lines"`   // those in the deepest loops first, or those that took most time

	Time time.Duration `json:"time,omitempty"` // in a [Profile]
}

// A SlowLine is a line of PTX that takes more than a few instructions for a vector of threads.
type SlowLine struct {
	Place       string `json:"place"`
	Source      string `json:"source,omitempty"` // its file and line, if the PTX gives them
	Depth       int    `json:"depth"`            // of the loops round it
	Instruction string `json:"instruction"`
	How         string `json:"how"`

	Time time.Duration `json:"time,omitempty"` // in a [Profile]
}

// usualBlock is explained unless the caller or the kernel gives a shape.
var usualBlock = [3]int{256, 1, 1}

// Explain describes the version that each kernel would run, for blocks of a shape, which may be zeros.
// It takes the best of [Options.Targets], or by default of those for the architecture that it runs on.
func Explain(inputs []Input, opts Options, block [3]int) ([]Explanation, error) {
	p, err := loadToExplain(inputs, opts)
	if err != nil {
		return nil, err
	}
	explanations := []Explanation{}
	for _, m := range p.modules {
		text := m.listing()
		byKernel, err := planEach(m, func(k *ssa.Kernel) Explanation { return m.explain(k, cmp.Or(k.RequiredBlock, block, usualBlock), text) })
		if err != nil {
			return nil, err
		}
		for _, k := range m.Kernels {
			e := byKernel[k.Kernel]
			e.Kernel = k.GoName
			explanations = append(explanations, e)
		}
		for _, k := range m.Refused {
			explanations = append(explanations, Explanation{Kernel: k.Name, Summary: m.describeRefused(k).PlanSummary(), Lines: []SlowLine{}})
		}
	}
	return explanations, nil
}

func loadToExplain(inputs []Input, opts Options) (*Package, error) {
	if opts.SkipRefused, opts.explain = true, true; opts.Targets == nil {
		opts.Targets = TargetsFor(runtime.GOARCH)
	}
	return load(inputs, &opts)
}

func (m *module) explain(k *ssa.Kernel, block [3]int, text listing) Explanation {
	e := Explanation{Lines: []SlowLine{}}
	i := slices.IndexFunc(k.Lanes, func(version *ssa.LanesPlan) bool { return version.Takes(block) })
	if i < 0 {
		e.Summary = fmt.Sprintf("%s, in Go (%s)", k.Go.Plan, cmp.Or(m.obstacle(k), "no version takes such blocks"))
		return e
	}
	version := k.Lanes[i]
	e.Summary = summarise(version)
	remark(version)
	for _, line := range slices.Sorted(maps.Keys(k.Lines)) {
		if line != 0 && howItRuns(version.Func.Remarks[line], k.Lines[line]) != "" {
			e.Lines = append(e.Lines, m.slowLine(k, version, text, line))
		}
	}
	slices.SortStableFunc(e.Lines, func(a, b SlowLine) int { return b.Depth - a.Depth })
	return e
}

// remark runs the back end's passes that leave remarks.
func remark(version *ssa.LanesPlan) {
	target := backendFor(version.Unit)
	legalise.Run(version.Func, target.Rules)
	flushmode.Run(version.Func, target.Tininess)
}

func (m *module) slowLine(k *ssa.Kernel, version *ssa.LanesPlan, text listing, line int32) SlowLine {
	file, number := m.Place(int(line))
	return SlowLine{
		Place: m.place(file, number), Source: api.Printable(m.SourceLines[int(line)]), Depth: k.Lines[line].Depth,
		Instruction: text.opcodeAt(file, number), How: howItRuns(version.Func.Remarks[line], k.Lines[line]),
	}
}

func summarise(version *ssa.LanesPlan) string {
	least, most := 1, 1
	if len(version.Widths) > 0 {
		least, most = slices.Min(version.Widths), slices.Max(version.Widths)
	}
	lanes := fmt.Sprintf("%d to %d lanes", least, most)
	if most == 1 {
		lanes = "1 lane"
	} else if least == most {
		lanes = fmt.Sprint(most, " lanes")
	}
	return fmt.Sprintf("%s, in %s, for blocks of %s", version.Unit.Name, lanes, version.Blocks())
}

// fewOperations is the most that a line may expand to without counting as emulated.
const fewOperations = 4

func howItRuns(r ssa.Remarks, cost ssa.LineCost) string {
	switch {
	case r&ssa.Scheduled != 0:
		return "may wait in the scheduler"
	case r&ssa.CallsOut != 0:
		return "calls out to Go"
	case r&ssa.OneThread != 0:
		return "one thread at a time"
	case r&ssa.ByLane != 0 && r&ssa.ByVector != 0:
		return "lane by lane, where its indices are irregular"
	case r&ssa.ByLane != 0:
		return "lane by lane"
	case cost.Operations > fewOperations:
		return fmt.Sprintf("emulated, in %d operations", cost.Operations)
	case r&ssa.Emulated != 0:
		return "emulated on this target"
	}
	return ""
}

// opcodePattern passes over a line's braces, declarations, labels and guard.
var opcodePattern = regexp.MustCompile(`^(?:[\s{]|\.[^;]*;|[\w$]+:\s|@\S+)*([a-z][\w.:]*)`)

// listing is the lines of each of a module's files.
type listing map[string][]string

func (m *module) listing() listing {
	files := listing{m.File: strings.Split(m.syntax.Source.Text, "\n")}
	for _, unit := range m.syntax.Units {
		files[filepath.Base(unit.Source.Name)] = strings.Split(unit.Source.Text, "\n")
	}
	return files
}

// opcodeAt returns the first instruction on a line, without its operands.
func (l listing) opcodeAt(file string, line int) string {
	if lines := l[file]; line <= len(lines) {
		if match := opcodePattern.FindStringSubmatch(lines[line-1]); match != nil {
			return match[1]
		}
	}
	return "-"
}
