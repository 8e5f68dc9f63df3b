package ptx

import (
	"cmp"
	"io"
	"math/bits"
	"os"
	"sync"
	"sync/atomic"

	"github.com/ptxgo/ptxgo/runtime/internal/cpu"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
	"github.com/ptxgo/ptxgo/runtime/internal/sched"
)

// Options configure a device. A field that is zero or negative takes its default.
type Options struct {
	// Workers is the most goroutines that run one launch, the caller among them. The others are shared by all
	// the launches on the device. With one worker a run repeats bit for bit. The default is GOMAXPROCS, and the most is 4096.
	Workers int

	// Stdout gets what a kernel prints, in one Write when its launch ends. The default is os.Stdout.
	Stdout io.Writer

	// Portable keeps kernels from running in assembly.
	Portable bool

	// Address32 makes every address fit in 32 bits, so that 32-bit modules can use the device's buffers. They can use slices without it.
	Address32 bool

	// MemoryLimit bounds the bytes of Alloc and of module variables together. The default is 16 GiB, or 1 GiB on a 32-bit host.
	MemoryLimit int64

	// HeapSize bounds the bytes that kernels hold from malloc. The default is 8 MiB, and the most is 256 MiB.
	HeapSize int

	// StackSize bounds the local memory that one thread's calls and allocas take, and in proportion how
	// deeply calls may nest. The default is 32 KiB, and the most is 512 KiB.
	StackSize int

	// PrintfLimit bounds the bytes that one launch prints. The default is 16 MiB, and the most is 1 GiB.
	PrintfLimit int

	// SanitizerLimit bounds the bytes that the sanitizer takes to check one launch. The default is 4 GiB, or 256 MiB on a 32-bit host.
	SanitizerLimit int64
}

func (o Options) withDefaults() Options {
	const defaultMemory = 1 << 30 << (bits.UintSize/8 - 4)
	o.Workers = min(max(o.Workers, 0), 4096)
	o.MemoryLimit = cmp.Or(max(o.MemoryLimit, 0), defaultMemory)
	o.HeapSize = min(cmp.Or(max(o.HeapSize, 0), 8<<20), 256<<20)
	o.StackSize = min(cmp.Or(max(o.StackSize, 0), 32<<10), 512<<10)
	o.PrintfLimit = min(cmp.Or(max(o.PrintfLimit, 0), 16<<20), 1<<30)
	o.SanitizerLimit = cmp.Or(max(o.SanitizerLimit, 0), defaultMemory/4)
	return o
}

// Device is an imaginary GPU: an address space, and the workers that run kernels in it.
// It is safe for concurrent use. It needs no closing, since it keeps no goroutine while it is idle.
type Device struct {
	options      Options
	features     cpu.Features // those that kernels may use
	wide, narrow *memory.Space
	allocated    atomic.Int64

	pool *sched.Pool
	jobs sync.Pool // of *sched.Job

	hooks    hooks
	printing sync.Mutex
}

// NewDevice returns a device that shares nothing with any other.
func NewDevice(options Options) *Device {
	options = options.withDefaults()
	d := &Device{
		options: options,
		wide:    memory.NewSpace(&memory.Wide, uint64(options.HeapSize)),
		narrow:  memory.NewSpace(&memory.Narrow, uint64(options.HeapSize)),
		pool:    sched.NewPool(options.Workers),
	}
	if !options.Portable {
		d.features = cpu.Usable()
	}
	d.jobs.New = func() any { return new(sched.Job) }
	return d
}

var defaultDevice struct {
	sync.Once
	*Device
}

// Default returns the device that the functions of generated packages use. It has the default options.
func Default() *Device {
	defaultDevice.Do(func() { defaultDevice.Device = NewDevice(Options{}) })
	return defaultDevice.Device
}

// space returns the address space for new buffers, or for a module with addresses of the given width.
func (d *Device) space(addressBits int) *memory.Space {
	if addressBits == 32 || d.options.Address32 {
		return d.narrow
	}
	return d.wide
}

// spaceOf returns the address space that addr belongs to.
func (d *Device) spaceOf(addr uint64) *memory.Space {
	if addr>>32 == 0 {
		return d.narrow
	}
	return d.wide
}

// allocate gives b zeroed memory of its size, and an address.
func (d *Device) allocate(s *memory.Space, b *memory.Buffer, slack int) error {
	const largest = 1 << (bits.UintSize/2 + 14) // more would make Go panic
	if b.Size > largest {
		return fault.New(fault.ErrLimit, "%s of %d bytes is too large for this machine", b.Name, b.Size)
	}
	size := int64(b.Size)
	if total := d.allocated.Add(size); total > d.options.MemoryLimit {
		d.allocated.Add(-size)
		return fault.New(fault.ErrLimit, "%s of %d bytes does not fit: the device has %d in use, and its MemoryLimit is %d",
			b.Name, size, total-size, d.options.MemoryLimit)
	}
	b.Host = memory.Allocate(int(size), slack)
	err := s.Add(b)
	if err != nil {
		d.allocated.Add(-size)
	}
	return err
}

// release removes a buffer once the launches that use it have ended, and reports whether it was still there.
func (d *Device) release(b *memory.Buffer) bool {
	removed := d.spaceOf(b.Base).Remove(b)
	if removed && b.Owner != memory.Registered {
		d.allocated.Add(-int64(b.Size))
	}
	return removed
}

func (d *Device) print(text []byte) error {
	d.printing.Lock()
	defer d.printing.Unlock()
	out := d.options.Stdout
	if out == nil {
		out = os.Stdout
	}
	_, err := out.Write(text)
	return err
}
