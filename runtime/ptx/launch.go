package ptx

import (
	"context"
	"fmt"
	"runtime/trace"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/labels"
	"github.com/ptxgo/ptxgo/runtime/internal/sched"
)

// Launch runs the kernel that has the given name in the PTX or in Go, with arguments as for [Any], and returns when it and all that it launches have ended.
//
// The error is a *[Fault] if the launch is invalid or the kernel faults. If the sanitizer has several findings, it joins
// one for each, as [errors.Join] does. If ctx ends first, so does the kernel,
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
		return m.noKernel(fmt.Sprint(index))
	}
	defer labels.Adopt(m.labels[index].Enter(ctx, goName(&m.instance.Kernels[index])))
	if len(m.device.hooks.get()) > 0 || trace.IsEnabled() {
		return m.callObserved(ctx, index, &config, args)
	}
	return m.call(ctx, index, &config, args)
}

func (m *Module) call(ctx context.Context, index int, config *Config, args []Arg) error {
	kernel := &m.instance.Kernels[index]
	j := m.device.jobs.Get().(*sched.Job)
	j.Instance, j.Kernel, j.Done = &m.instance, kernel, ctx.Done()
	j.Memory.Space = m.space
	failure := m.prepare(j, config, args)
	if failure == nil && config.Grid.X > 0 {
		m.device.pool.Run(j, &m.paces[index])
	}
	if !j.Family.IsEmpty() {
		kernel, failure = m.runChildren(j)
	}
	output, stopped, cause := j.Close()
	m.device.jobs.Put(j)

	var err error
	if len(output) > 0 {
		if err = m.device.print(output); err != nil {
			err = fmt.Errorf("kernel %s: writing its output: %w", goName(kernel), err)
		}
	}
	switch {
	case failure != nil:
		return newFault(m.instance.Module, kernel, failure)
	case cause != nil:
		return joinFaults(m.instance.Module, kernel, cause)
	case stopped:
		return fmt.Errorf("kernel %s: %w", goName(kernel), ctx.Err())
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
	j.Lanes, j.Cooperative, j.Workspace = m.lanesFor(j.Kernel, j.Grid, j.Block), config.Cooperative, 0
	err := j.CheckSize()
	j.Retile()
	return err
}
