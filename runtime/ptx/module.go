package ptx

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/internal/labels"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
	"github.com/ptxgo/ptxgo/runtime/internal/sched"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// Module is a translated PTX module that is loaded on a device. Each load has its own variables. It is safe for concurrent use.
//
// For kernels.ptx, the generated function LoadKernelsModule returns a struct that embeds one.
type Module struct {
	device   *Device
	space    *memory.Space
	instance simt.Instance
	buffers  []*memory.Buffer
	paces    []sched.Pace   // one for each kernel
	labels   []labels.Cache // likewise
	unloaded atomic.Bool
}

// Load makes a module's variables on d. Generated packages call it with their description.
func (d *Device) Load(description *abi.Module) (*Module, error) {
	m := &Module{
		device:   d,
		space:    d.space(description.AddressBits),
		instance: simt.Instance{Module: description, StackSize: d.options.StackSize, PrintfLimit: d.options.PrintfLimit},
		paces:    make([]sched.Pace, len(description.Kernels)),
		labels:   make([]labels.Cache, len(description.Kernels)),
	}
	m.instance.Admits, m.instance.SanitizerLimit = m.admits, d.options.SanitizerLimit
	if err := m.makeVariables(); err != nil {
		m.Unload()
		return nil, fmt.Errorf("loading %s: %w", description.File, err)
	}
	return m, nil
}

func (m *Module) makeVariables() error {
	in := &m.instance
	if err := m.makeConstants(); err != nil {
		return err
	}
	contents := make([][]byte, len(in.Variables))
	for i, v := range in.Variables {
		home, addr := &in.Constants, in.Constants.Base+uint64(v.Offset)
		if !v.Constant {
			b := &memory.Buffer{Align: uint64(v.Align)}
			b.Name, b.Size = "variable "+v.Name, uint64(v.Size)
			if err := m.allocate(b, 0); err != nil {
				return err
			}
			home, addr = &b.Window, b.Base
		}
		in.Symbols = append(in.Symbols, addr)
		contents[i] = unsafe.Slice((*byte)(home.At(addr)), v.Size)
	}
	for i, v := range in.Variables {
		for _, chunk := range v.Init {
			copy(contents[i][chunk.At:], chunk.Bytes)
		}
		for _, r := range v.Relocations {
			putInteger(contents[i][r.At:][:r.Size], m.relocated(r))
		}
	}
	return nil
}

// makeConstants makes constant memory a buffer like any other, whose address is the base of its window.
func (m *Module) makeConstants() error {
	in := &m.instance
	if in.ConstSize == 0 {
		in.Constants = memory.Window{Base: m.space.NoConstants, Host: memory.Allocate(0, simt.Slack)}
		return nil
	}
	b := &memory.Buffer{Align: memory.WindowSize, Extent: memory.WindowSize}
	b.Name, b.Size, b.ReadOnly = "constant memory", uint64(in.ConstSize), true
	err := m.allocate(b, simt.Slack)
	in.Constants = b.Window
	return err
}

func (m *Module) allocate(b *memory.Buffer, slack int) error {
	b.Owner = memory.Internal
	err := m.device.allocate(m.space, b, slack)
	if err == nil {
		m.buffers = append(m.buffers, b)
	}
	return err
}

func (m *Module) relocated(r abi.Relocation) uint64 {
	addr := m.instance.Symbols[r.Variable]
	if target := &m.instance.Variables[r.Variable]; target.Constant && !r.Generic {
		addr = uint64(target.Offset)
	}
	return (addr + uint64(r.Addend)) >> r.Shift
}

// Unload frees the module's variables, as [Free] would, and the blocks that its kernels still hold from malloc.
// Later launches of its kernels fail.
func (m *Module) Unload() {
	m.unloaded.Store(true)
	for _, b := range m.buffers {
		m.device.release(b)
	}
	m.space.Heap.Evict(&m.instance.Tenant)
}

// Device returns the device that m is loaded on.
func (m *Module) Device() *Device { return m.device }

// AddressBits returns the width of the module's pointers: 32 or 64.
func (m *Module) AddressBits() int { return m.instance.AddressBits }

// Kernels returns the names that the module's kernels have in the PTX.
func (m *Module) Kernels() []string {
	names := make([]string, len(m.instance.Kernels))
	for i := range names {
		names[i] = m.instance.Kernels[i].Name
	}
	return names
}

func (m *Module) kernelIndex(name string) (int, error) {
	for i := range m.instance.Kernels {
		if m.instance.Kernels[i].Name == name {
			return i, nil
		}
	}
	for i := range m.instance.Kernels {
		if goName(&m.instance.Kernels[i]) == name {
			return i, nil
		}
	}
	return 0, m.noKernel(name)
}

func (m *Module) noKernel(name string) *Fault {
	return newFault(m.instance.Module, &simt.Kernel{Name: name}, invalid("%s has no such kernel", m.instance.File))
}

func goName(k *simt.Kernel) string {
	if k.GoName == "" {
		return k.Name
	}
	return k.GoName
}

// Variable returns the address of a __device__ or __constant__ variable, and how many elements of T it holds.
// [View] turns those into a slice. The name is the one in the PTX, which the doc comment of the generated module lists.
func Variable[T any](m *Module, name string) (p Ptr[T], n int, err error) {
	i := slices.IndexFunc(m.instance.Variables, func(v abi.Variable) bool { return v.Name == name })
	if i < 0 {
		return 0, 0, fmt.Errorf("%s has no variable %q", m.instance.File, name)
	}
	size, each := uint64(m.instance.Variables[i].Size), sizeOf[T]()
	if each == 0 || size%each != 0 {
		return 0, 0, fmt.Errorf("variable %s has %d bytes, which is not a whole number of %d-byte elements", name, size, each)
	}
	return Ptr[T](m.instance.Symbols[i]), int(size / each), nil
}

// LazyModule is how a generated package keeps the module behind its functions. The zero value is ready, so importing the package costs nothing.
type LazyModule struct {
	once   sync.Once
	module *Module
	err    error
}

// Get loads the module on the [Default] device the first time, and returns that load every time.
func (l *LazyModule) Get(description *abi.Module) (*Module, error) {
	l.once.Do(func() { l.module, l.err = Default().Load(description) })
	return l.module, l.err
}
