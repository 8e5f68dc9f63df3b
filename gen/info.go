package gen

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/gen/api"
)

// KernelInfo describes a kernel. Sizes are in bytes.
type KernelInfo struct {
	Name        string      `json:"name"`                  // in the PTX
	Declaration string      `json:"declaration,omitempty"` // in C++, if the name is mangled
	Signature   string      `json:"signature"`             // in Go, in the form that [Options.Signatures] takes
	Module      string      `json:"module"`                // the name that messages give it
	Target      string      `json:"target"`                // its .target, such as sm_80
	Params      []ParamInfo `json:"params"`

	Registers     int    `json:"registers"`              // virtual registers that it declares
	Shared        int    `json:"shared"`                 // static shared memory of a block
	DynamicShared bool   `json:"dynamicShared"`          // it also uses shared memory that a launch sizes
	Local         int    `json:"local"`                  // local memory of a thread, without the stack of any calls
	Constant      int    `json:"constant"`               // constant memory of the module
	Barriers      int    `json:"barriers"`               // block-wide barrier instructions, in the functions that it calls too
	RequiredBlock [3]int `json:"requiredBlock,omitzero"` // from .reqntid or a signature
	MaxThreads    int    `json:"maxThreads,omitempty"`   // in a block, from .maxntid

	Plan         Plan   `json:"plan"`               // where assembly runs
	PortablePlan Plan   `json:"portablePlan"`       // on any other
	Obstacle     string `json:"obstacle,omitempty"` // what keeps it off the lanes plan

	Refusal string `json:"refusal,omitempty"` // why it cannot be translated; if so, only its name, module and target are set too
}

// ParamInfo describes a kernel's parameter, as the PTX declares it.
type ParamInfo struct {
	Name   string `json:"name"`
	Type   string `json:"type"`   // such as ".u64", or ".b8[24]" for a struct
	Offset int    `json:"offset"` // in bytes, from the first parameter
	Size   int    `json:"size"`
}

// PlanSummary returns the kernel's plan, with the reason if it is not the fastest.
func (k KernelInfo) PlanSummary() string {
	if k.Refusal != "" {
		return fmt.Sprintf("refused (%s)", k.Refusal)
	}
	if k.Obstacle == "" {
		return k.Plan.String()
	}
	return fmt.Sprintf("%s (%s)", k.Plan, k.Obstacle)
}

// Describe plans the kernels of the inputs as [Generate] would, and describes them without making their code.
// Those that cannot be translated are listed too.
func Describe(inputs []Input, opts Options) ([]KernelInfo, error) {
	opts.SkipRefused, opts.survey = true, opts.Keep == ""
	p, err := load(inputs, &opts)
	if err != nil {
		return nil, err
	}
	for _, m := range p.modules {
		if err := m.program.PlanEach((*ssa.Kernel).DropCode); err != nil || m.stages.err != nil {
			return nil, cmp.Or(err, m.stages.err)
		}
	}
	return p.Kernels(), nil
}

// Kernels describes the kernels in p, and those that [Options.SkipRefused] left out.
func (p *Package) Kernels() []KernelInfo {
	kernels := []KernelInfo{}
	for _, m := range p.modules {
		bodies := map[string]*syntax.Block{}
		for _, decl := range m.syntax.Decls {
			if f, ok := decl.(*syntax.Func); ok && f.Body != nil {
				bodies[f.Name] = f.Body
			}
		}
		for _, k := range m.Kernels {
			kernels = append(kernels, m.describe(k, countBarriers(bodies[k.Name], bodies, map[string]bool{})))
		}
		for _, k := range m.Refused {
			kernels = append(kernels, m.describeRefused(k))
		}
	}
	return kernels
}

func (m *module) describeRefused(k *ssa.Kernel) KernelInfo {
	cause := k.Refusals[0]
	return KernelInfo{
		Name: k.Name, Module: m.File, Target: m.Target, Params: []ParamInfo{},
		Refusal: m.place(filepath.Base(cause.Source.Name), int(cause.Pos.Line)) + ": " + cause.Message,
	}
}

func (m *module) describe(k *api.Kernel, barriers int) KernelInfo {
	info := KernelInfo{
		Name: k.Name, Declaration: k.Declaration, Signature: k.Signature(), Module: m.File, Target: m.Target,
		Params:    []ParamInfo{},
		Registers: k.Registers, Shared: k.SharedSize, DynamicShared: k.DynamicShared, Local: k.LocalSize,
		Constant: m.ConstSize, Barriers: barriers, RequiredBlock: k.RequiredBlock, MaxThreads: k.MaxThreads,
		Plan: Plan(k.Best()), PortablePlan: Plan(k.Go.Plan), Obstacle: m.obstacle(k.Kernel),
	}
	for _, p := range k.Params {
		info.Params = append(info.Params, ParamInfo{p.Name, api.PTXType(p), p.Offset, p.Size})
	}
	return info
}

func (m *module) obstacle(k *ssa.Kernel) string {
	if k.ObstaclePos.Line == 0 {
		return k.Obstacle
	}
	return m.place(m.Place(int(k.ObstaclePos.Line))) + ": " + k.Obstacle
}

// place names a line, and its file if that is one of those linked with the module's own.
func (m *module) place(file string, line int) string {
	if file == m.File {
		return fmt.Sprint("line ", line)
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// countBarriers counts in b, and in each function that it names and that has not been counted.
func countBarriers(b *syntax.Block, bodies map[string]*syntax.Block, counted map[string]bool) (n int) {
	for _, stmt := range b.Whole().Stmts {
		switch stmt := stmt.(type) {
		case *syntax.Block:
			n += countBarriers(stmt, bodies, counted)
		case *syntax.Instr:
			ofWarp := slices.ContainsFunc(stmt.Modifiers, func(w syntax.Word) bool { return w.Text == "warp" })
			if (stmt.Opcode == "bar" || stmt.Opcode == "barrier") && !ofWarp {
				n++
			}
			for _, operand := range stmt.Operands {
				if ref, ok := operand.(*syntax.Ref); ok && bodies[ref.Name] != nil && !counted[ref.Name] {
					counted[ref.Name] = true
					n += countBarriers(bodies[ref.Name], bodies, counted)
				}
			}
		}
	}
	return n
}
