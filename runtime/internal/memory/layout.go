package memory

// WindowSize is the extent of the generic addresses of shared, local, constant and parameter memory.
const WindowSize = 1 << 24

// alignment is the least that the start of any buffer has.
const alignment = 256

// Layout divides an address space.
type Layout struct {
	// The first generic address of each windowed space.
	// NoConstants stands in for the window of a module that has no constant memory.
	Shared, Local, Params, NoConstants uint64

	buffers, slices span
	workspace       uint64
	gap             uint64 // a power of two: regions lie at least this far apart. Generated code counts on 32 KiB
	pitch           uint64 // slices start a multiple of this apart, which is no round number
}

type span struct{ start, end uint64 }

func (s span) holds(addr uint64) bool { return addr >= s.start && addr < s.end }

// Wide is the 64-bit layout. It lies above 2^56, where no Go heap is, because bindings keep device
// addresses in unsafe.Pointer. Its gaps are wider than a 32-bit index into an array of doubles can jump.
var Wide = Layout{
	Shared: 0x7e10 << 48, Local: 0x7e30 << 48, Params: 0x7e50 << 48, NoConstants: 0x7e70 << 48,

	buffers:   span{0x0210 << 48, 0x6000 << 48},
	slices:    span{0x6100 << 48, 0x7c00 << 48},
	workspace: 0x7d00 << 48,
	gap:       1 << 35,
	pitch:     0xf_3b7d_c700,
}

// Narrow is the 32-bit layout.
var Narrow = Layout{
	Shared: 0xf800_0000, Local: 0xfa00_0000, Params: 0xfc00_0000, NoConstants: 0xfe00_0000,

	buffers:   span{0x0100_0000, 0x7f00_0000},
	slices:    span{0x8000_0000, 0xf700_0000},
	workspace: 0xf780_0000,
	gap:       1 << 16,
	pitch:     0x1_d700,
}

// after returns where the buffer that follows one ending at end may start. The gaps are irregular,
// so that an error of a round number of bytes does not land in another buffer.
func (l *Layout) after(end uint64) uint64 {
	const golden = 0x9e3779b97f4a7c15
	jitter := (end ^ end>>29) * golden >> 20 & (l.gap - 1)
	return (end + l.gap + jitter) &^ (alignment - 1)
}

// isNear reports whether addr is nearer to r than it can be to any other region.
func (l *Layout) isNear(r *Region, addr uint64) bool { return r.distance(addr) < l.gap/2 }

func alignUp(n, align uint64) uint64 { return (n + align - 1) &^ (align - 1) }
