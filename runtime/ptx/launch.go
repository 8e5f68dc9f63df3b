package ptx

import (
	"context"
	"fmt"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/sched"
)

// Launch runs the kernel that has the given name in the PTX, with arguments as for [Any], and returns when it and all that it launches have ended.
//
// The error is a *[Fault] if the launch is invalid or the kernel faults. If ctx ends first, so does the kernel,
// and the error matches ctx.Err() under errors.Is.
func (m *Module) Launch(ctx context.Context, kernel string, config Config, args ...any) error {
	index, err := m.kernelIndex(kernel)
	if err != nil {
		return err
	}
	converted := make([]Arg, len(args))
	for i, a := range args {
		converted[i] = Any(a)
	}
	return m.Call(ctx, index, config, converted...)
}

// Call is Launch for the kernel at an index into [Module.Kernels]. It allocates nothing, and is what generated functions use.
func (m *Module) Call(ctx context.Context, index int, config Config, args ...Arg) error {
	if index < 0 || index >= len(m.paces) {
		return newFault(m.instance.Module, fmt.Sprint(index), invalid("%s has no such kernel", m.instance.File))
	}
	kernel := &m.instance.Kernels[index]
	j := m.device.jobs.Get().(*sched.Job)
	j.Instance, j.Kernel, j.Done = &m.instance, kernel, ctx.Done()
	j.Memory.Space = m.space
	failure := m.prepare(j, &config, args)
	if failure == nil && config.Grid.X > 0 {
		m.device.pool.Run(j, &m.paces[index])
	}
	if !j.Family.IsEmpty() {
		kernel, failure = m.runChildren(j)
	}
	outcome := j.Close()
	m.device.jobs.Put(j)

	var err error
	if len(outcome.Output) > 0 {
		if err = m.device.print(outcome.Output); err != nil {
			err = fmt.Errorf("kernel %s: writing its output: %w", kernel.Name, err)
		}
	}
	switch {
	case failure != nil:
		return newFault(m.instance.Module, kernel.Name, failure)
	case outcome.Fault != nil:
		return newFault(m.instance.Module, kernel.Name, outcome.Fault)
	case outcome.Stopped:
		return fmt.Errorf("kernel %s: %w", kernel.Name, ctx.Err())
	}
	return err
}

func (m *Module) prepare(j *sched.Job, config *Config, args []Arg) *fault.Error {
	if m.unloaded.Load() {
		return fault.New(fault.ErrUseAfterFree, "its module has been unloaded")
	}
	if err := m.shape(j, config); err != nil {
		return err
	}
	if j.Cooperative {
		j.Workspace = j.Memory.AddWorkspace()
	}
	return bind(&j.Launch, args)
}

// shape gives the job its grid and its version of the kernel.
func (m *Module) shape(j *sched.Job, config *Config) *fault.Error {
	if err := config.apply(&j.Launch); err != nil {
		return err
	}
	j.Lanes, j.Cooperative, j.Workspace = m.lanesFor(j.Kernel, j.Block), config.Cooperative, 0
	return j.CheckSize()
}
