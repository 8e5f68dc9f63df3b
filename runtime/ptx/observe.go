package ptx

import (
	"context"
	"runtime/trace"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Launched describes a launch that has ended, for [Device.OnLaunch].
type Launched struct {
	Kernel   string // its name in the PTX
	Name     string // its name in Go
	Module   *Module
	Config   Config // with every size of its grid and block filled in
	Start    time.Time
	Duration time.Duration
	Err      error // what the launch returned
}

// OnLaunch has hook called at the end of every launch on d, failed ones too, until stop is called.
// The hook runs on the goroutine that launched, with the launch's context, so several calls may overlap.
func (d *Device) OnLaunch(hook func(context.Context, Launched)) (stop func()) {
	d.hooks.change(func(list []*launchHook) []*launchHook { return append(list, &hook) })
	return func() {
		d.hooks.change(func(list []*launchHook) []*launchHook {
			return slices.DeleteFunc(list, func(h *launchHook) bool { return h == &hook })
		})
	}
}

type launchHook = func(context.Context, Launched)

// hooks is a list that a launch reads without a lock.
type hooks struct {
	changing sync.Mutex
	list     atomic.Pointer[[]*launchHook]
}

func (h *hooks) get() []*launchHook {
	if list := h.list.Load(); list != nil {
		return *list
	}
	return nil
}

func (h *hooks) change(edit func([]*launchHook) []*launchHook) {
	h.changing.Lock()
	defer h.changing.Unlock()
	list := edit(slices.Clone(h.get()))
	h.list.Store(&list)
}

// callObserved is a launch that the tracer or a hook is to be told of.
func (m *Module) callObserved(ctx context.Context, index int, config *Config, args []Arg) error {
	k := &m.instance.Kernels[index]
	l := Launched{Kernel: k.Name, Name: goName(k), Module: m, Config: *config}
	l.Config.Grid, l.Config.Block = config.Grid.filled(), blockFor(k, config.Block)
	region := trace.StartRegion(ctx, l.Name)
	if trace.IsEnabled() {
		trace.Log(ctx, "shape", "grid "+l.Config.Grid.String()+", block "+l.Config.Block.String())
	}
	l.Start = time.Now()
	l.Err = m.call(ctx, index, config, args)
	l.Duration = time.Since(l.Start)
	region.End()
	for _, hook := range m.device.hooks.get() {
		(*hook)(ctx, l)
	}
	return l.Err
}

// MemoryUse is how much of a device's [Options.MemoryLimit] is taken, in bytes.
type MemoryUse struct {
	Used int64 // by buffers from [Alloc] and by module variables; slices and registered memory are the program's own
	Free int64 // the rest of the limit, which says nothing of what the machine has left
}

// Memory returns how much of the device's memory is in use.
func (d *Device) Memory() MemoryUse {
	used := min(d.allocated.Load(), d.options.MemoryLimit) // An Alloc that will fail counts for a moment.
	return MemoryUse{Used: used, Free: d.options.MemoryLimit - used}
}
