package plan

import (
	"cmp"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/plan/lowermem"
	"github.com/ptxgo/ptxgo/compiler/plan/rebase"
	"github.com/ptxgo/ptxgo/compiler/plan/settings"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/plan/vectorise"
	"github.com/ptxgo/ptxgo/compiler/plan/version"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Rebase readies the loops of the phases for lanes. The portable plan, which shares them, has been built by now.
func (k *Kernel) Rebase() {
	for _, phase := range phasesOf(k.aligned, k.narrow, k.general) {
		rebase.Run(phase.Func, func(*analysis.Loops, *ssa.Block) bool { return true })
	}
}

// Retile frees the kernel from the shape of its blocks, if it can: along x, and also along y if that spares most of its gathers.
func (k *Kernel) Retile() {
	if k.general == nil {
		return
	}
	along := func(axis ssa.Axis) *split.Kernel {
		retiled := k.general.Retiled(axis)
		if retiled != nil {
			k.simplify(retiled.Phases[0].Func)
		}
		return retiled
	}
	if k.alongX = along(ssa.AlongX); k.general.Reads(ssa.TidY) {
		if down := along(ssa.AlongY); down != nil && 2*down.Gathers() < k.general.Gathers() {
			k.alongY = down
		}
	}
}

// Retiled returns the functions that Retile has made.
func (k *Kernel) Retiled() (funcs []*ssa.Func) {
	for _, phase := range phasesOf(k.alongX, k.alongY) {
		funcs = append(funcs, phase.Func)
	}
	return funcs
}

// ChooseVersions sets k.Versions.
func (k *Kernel) ChooseVersions() {
	if k.general == nil {
		return
	}
	if at := nestsTooDeeply(k.general); at != nil {
		k.Obstacle, k.ObstaclePos = "branches on which threads may disagree nest too deeply here", at.Pos
		return
	}
	for _, unit := range k.module.Units {
		for _, v := range version.Choose(version.Input{General: k.general, Aligned: k.aligned, Narrow: k.narrow, AlongX: k.alongX, AlongY: k.alongY, Simplify: k.simplify}, unit) {
			k.Versions = append(k.Versions, &Version{Version: v, Of: k})
		}
	}
	if k.Versions == nil {
		k.Obstacle = "it suits none of the targets that were asked for"
	}
}

// nestsTooDeeply returns a block at which lanes may be waiting in so many other places that their
// masks would take time and room out of proportion to the kernel, or nil.
func nestsTooDeeply(k *split.Kernel) *ssa.Block {
	const maxWaiting = 200
	for _, phase := range k.Leaves() {
		if len(phase.Func.Blocks) <= maxWaiting {
			continue
		}
		f := phase.Func.Clone()
		flow := analysis.ThreadDependence(f, canon.Loops(f), analysis.NoRaces)
		for _, b := range flow.Blocks {
			if b.Kind == ssa.If && len(flow.Waiting(b)) > maxWaiting {
				return b
			}
		}
	}
	return nil
}

// Version takes one version of a kernel into lanes. Its methods, and Jam, Straggle and Speculate, are the steps.
type Version struct {
	*version.Version
	Of   *Kernel
	Plan *ssa.LanesPlan // nil until it has been vectorised

	frame vectorise.Frame
}

// Vectorise makes the group function.
func (v *Version) Vectorise() {
	v.Plan, v.frame = vectorise.Run(v.Version, vectorise.Guards{Bounds: v.Of.bounds(), Windows: &v.Of.windows})
}

// LowerMemory makes it a lanes function.
func (v *Version) LowerMemory() { lowermem.Run(v.Plan.Func, v.Unit, v.frame.Scratch) }

// HoistSettings leaves to Go what is fixed for a launch.
func (v *Version) HoistSettings() { settings.Hoist(v.Plan, v.frame.Settings, v.frame.SettingsEnd) }

// Funcs returns the functions that the last step has made or changed.
func (v *Version) Funcs() []*ssa.Func {
	if v.Plan == nil {
		return v.Bodies()
	}
	return []*ssa.Func{v.Plan.Func}
}

// Outline stands in for the steps of each [Version], and for [Kernel.Finish]. It says only what blocks each version suits.
func (k *Kernel) Outline() {
	for _, v := range k.Versions {
		k.Lanes = append(k.Lanes, &ssa.LanesPlan{Unit: v.Unit, Multiple: v.Multiple, Assumption: v.Kernel.Assumed})
	}
}

// Finish gives the kernel its versions, and makes them use one function in Go where theirs do the same.
// It returns the functions that they need.
func (k *Kernel) Finish() (helpers []*ssa.Func) {
	byText := map[string]*ssa.Func{}
	share := func(f **ssa.Func) {
		text := strings.TrimPrefix((*f).Text(), "func "+(*f).Name)
		byText[text] = cmp.Or(byText[text], *f)
		*f = byText[text]
	}
	for _, v := range k.Versions {
		share(&v.Plan.Setup)
		k.Lanes, helpers = append(k.Lanes, v.Plan), append(helpers, v.Plan.Setup)
		for i := range v.Plan.CallOuts {
			if callOut := &v.Plan.CallOuts[i]; callOut.Func != nil {
				share(&callOut.Func)
			}
		}
	}
	for _, callee := range k.Callees() {
		opt.Fold(callee)
	}
	return append(helpers, k.Callees()...)
}
