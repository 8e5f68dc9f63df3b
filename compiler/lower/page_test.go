package lower

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"text/template"

	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/internal/test/golden"
)

// page is what testdata/instructions.md.tmpl is filled with.
type page struct {
	Groups   []*pageGroup
	Sets     map[string]string
	Specials []string
	Refusals []pageRefusal
	Limits   map[string]int
}

type pageGroup struct {
	Title string
	Rows  []pageRow
}

type pageRow struct{ Pattern, Operands, Speed string }

type pageRefusal struct {
	What               string
	Opcodes, Modifiers []string
}

func TestInstructionsPageIsCurrent(t *testing.T) {
	p := page{Groups: pageGroups(tryAllForms(t)), Sets: choices, Limits: map[string]int{
		"source": syntax.MaxSize >> 20, "nesting": syntax.MaxNesting, "name": syntax.MaxNameLength,
		"registers": MaxRegisters, "variable": MaxVariableSize >> 20,
		"const": MaxConstSize >> 10, "shared": MaxSharedSize >> 10, "local": MaxLocalSize >> 10, "params": MaxParamSize >> 10,
		"alignment": MaxAlignment, "range": MaxVariableRange, "operations": MaxOperations, "perByte": MaxOperationsPerByte,
	}}
	p.Specials = slices.Concat(slices.Sorted(maps.Keys(specialVectors)), slices.Sorted(maps.Keys(specialScalars)))
	p.Specials = slices.DeleteFunc(p.Specials, func(name string) bool {
		return strings.HasPrefix(name, "%envreg") || strings.HasPrefix(name, "%pm")
	})
	for _, r := range refusals {
		p.Refusals = append(p.Refusals, pageRefusal{r.what, r.opcodes, r.modifiers})
	}
	code := func(text string) string { return either(text == "", "", "`"+strings.ReplaceAll(text, "|", `\|`)+"`") }
	layout, err := template.New("instructions.md.tmpl").Funcs(template.FuncMap{"code": code}).ParseFiles("testdata/instructions.md.tmpl")
	check(t, err)
	var text strings.Builder
	check(t, layout.Execute(&text, p))
	golden.File(t, "../../docs/instructions.md", text.String())
}

func pageGroups(trials map[*form][]trial) []*pageGroup {
	groups := map[string]*pageGroup{}
	for _, f := range allForms {
		if groups[f.group] == nil {
			groups[f.group] = &pageGroup{Title: f.group}
		}
		groups[f.group].Rows = append(groups[f.group].Rows, pageRow{f.pattern, f.operandNames(), summarise(trials[f])})
	}
	return slices.SortedFunc(maps.Values(groups), func(a, b *pageGroup) int { return strings.Compare(a.Title, b.Title) })
}

// summarise gives the best speed among the trials of a form, and the modifiers that make it worse.
func summarise(trials []trial) string {
	best, worst := onThreads, inLanes
	for _, t := range trials {
		best, worst = min(best, t.speed), max(worst, t.speed)
	}
	if best >= worst {
		return best.String()
	}
	var culprits []string
	for _, t := range trials {
		for _, m := range t.modifiers {
			isHarmless := slices.ContainsFunc(trials, func(t trial) bool { return t.speed == best && slices.Contains(t.modifiers, m) })
			if m != "" && !isHarmless && !slices.Contains(culprits, m) {
				culprits = append(culprits, m)
			}
		}
	}
	if len(culprits) == 0 {
		return best.String() + " or " + worst.String()
	}
	return best.String() + "; " + worst.String() + " with `." + strings.Join(culprits, "` `.") + "`"
}
