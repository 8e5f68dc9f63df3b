package gen

// Go's profiler knows only lines of assembly. A #line directive could rename those, but each instruction would need
// its own, and any edit to the PTX would change all that follow. So the assembly is made again here, for its comments.

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/golang"
)

// A Profile holds the CPU time that a program spent in generated assembly.
type Profile struct {
	// By a version's symbol, from the end of its module's name on, and then by how far each line is below its TEXT.
	times map[string]map[int]time.Duration
}

// versionPattern finds what a version's symbol has in any package and under any file name.
var versionPattern = regexp.MustCompile(`PTX(_\w*_lanes\w*)`)

// ReadProfile reads a CPU profile, as package runtime/pprof writes it.
func ReadProfile(r io.Reader) (*Profile, error) {
	parsed, err := profile.Parse(r)
	if err != nil {
		return nil, err
	}
	column, err := parsed.SampleIndexByName("cpu")
	if err != nil {
		return nil, fmt.Errorf("not a CPU profile: %w", err)
	}
	p := &Profile{times: map[string]map[int]time.Duration{}}
	for _, sample := range parsed.Sample {
		if version, line := innermostVersion(sample); version != "" {
			if p.times[version] == nil {
				p.times[version] = map[int]time.Duration{}
			}
			p.times[version][line] += time.Duration(sample.Value[column])
		}
	}
	return p, nil
}

func innermostVersion(sample *profile.Sample) (version string, line int) {
	for _, location := range sample.Location {
		for _, at := range location.Line {
			if match := versionPattern.FindStringSubmatch(at.Function.Name); match != nil && strings.HasSuffix(at.Function.Filename, ".s") {
				return match[1], int(at.Line - at.Function.StartLine)
			}
		}
	}
	return "", 0
}

// Explain describes each version that took some of p's time, with the lines that took a hundredth of that or more.
// The inputs and the options must be those that the program was generated from.
func (p *Profile) Explain(inputs []Input, opts Options) ([]Explanation, error) {
	loaded, err := loadToExplain(inputs, opts)
	if err != nil {
		return nil, err
	}
	explanations := []Explanation{}
	for _, m := range loaded.modules {
		text, printer := m.listing(), golang.New(m.Module.Module, m.Prefix(), m.aliases())
		byKernel, err := planEach(m, func(k *ssa.Kernel) (found []Explanation) {
			for _, version := range k.Lanes {
				symbol := printer.Symbol(k, version)
				if times := p.times[versionPattern.FindStringSubmatch(symbol)[1]]; times != nil {
					assembly := backendFor(version.Unit).Compile(version.Func, symbol, backend.Options{NoOptimise: opts.NoOptimise, EveryLine: true})
					found = append(found, m.explainTimes(k, version, text, timesOfPTX(string(assembly.Text), times)))
				}
			}
			return found
		})
		if err != nil {
			return nil, err
		}
		for _, k := range m.Kernels {
			for _, e := range byKernel[k.Kernel] {
				e.Kernel = k.GoName
				explanations = append(explanations, e)
			}
		}
	}
	slices.SortStableFunc(explanations, func(a, b Explanation) int { return cmp.Compare(b.Time, a.Time) })
	return explanations, nil
}

// timesOfPTX adds up the times of a function's lines by the last line of PTX that a comment gave.
func timesOfPTX(assembly string, times map[int]time.Duration) map[int32]time.Duration {
	sums, from := map[int32]time.Duration{}, 0
	for i, line := range strings.Split(assembly[strings.Index(assembly, "TEXT"):], "\n") {
		_, comment, _ := strings.Cut(line, "// ")
		if number, err := strconv.Atoi(comment); err == nil {
			from = number
		}
		sums[int32(from)] += times[i]
	}
	return sums
}

func (m *module) explainTimes(k *ssa.Kernel, version *ssa.LanesPlan, text listing, times map[int32]time.Duration) Explanation {
	const leastShare = 100 // one part in so many
	e := Explanation{Summary: summarise(version), Lines: []SlowLine{}}
	for _, spent := range times {
		e.Time += spent
	}
	remark(version)
	for _, line := range slices.Sorted(maps.Keys(times)) {
		if line != 0 && times[line] > 0 && times[line]*leastShare >= e.Time {
			slow := m.slowLine(k, version, text, line)
			slow.Time = times[line]
			e.Lines = append(e.Lines, slow)
		}
	}
	slices.SortStableFunc(e.Lines, func(a, b SlowLine) int { return cmp.Compare(b.Time, a.Time) })
	return e
}
