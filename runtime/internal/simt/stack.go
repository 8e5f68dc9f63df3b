package simt

import "github.com/ptxgo/ptxgo/runtime/internal/fault"

// depthPerStackByte is how many bytes of Go stack a thread may use for each byte of Instance.StackSize.
// Go's frames hold every register of a function, so they are much larger than a GPU's.
const depthPerStackByte = 16

// Call is one running call of a device function.
type Call struct {
	Locals uint32 // the local address of its .local variables

	stack uint32
	depth int
}

// Enter starts a call of a function whose Go frame takes about goBytes, and whose .local variables have the
// given size and alignment. It faults before Go's stack can overflow, which would end the process.
// It also counts as a turn of a loop, since recursion can run for ages without one.
func (t *Thread) Enter(line, goBytes int, localSize, localAlign uint32) Call {
	call := Call{stack: t.stacks[t.Index], depth: t.depth}
	t.depth += max(goBytes, 64)
	if limit := t.runner.launch.Instance.StackSize * depthPerStackByte; t.depth > limit && call.depth > 0 {
		t.raise(line, fault.New(fault.ErrStackOverflow, "calls are nested too deeply, needing over %d bytes", limit))
	}
	if localSize > 0 {
		call.Locals = t.Alloca(line, uint64(localSize), localAlign)
	}
	if t.Tick() {
		t.Poll()
	}
	return call
}

// Leave ends a call, and releases its local memory.
func (t *Thread) Leave(call Call) { t.stacks[t.Index], t.depth = call.stack, call.depth }

// Alloca returns the local address of size new bytes, which last until the calling function returns.
func (t *Thread) Alloca(line int, size uint64, align uint32) uint32 {
	mask := uint64(max(align, 1) - 1)
	start, limit := (uint64(t.LocalSize())+mask)&^mask, uint64(t.localSize)+uint64(t.stackRoom())
	if start > limit || size > limit-start {
		t.raise(line, fault.New(fault.ErrStackOverflow, "%d more bytes of local memory do not fit in a stack of %d", size, t.stackRoom()))
	}
	t.stacks[t.Index] = uint32(start+size) - t.localSize
	t.wipeStack()
	return uint32(start)
}

func (t *Thread) stackRoom() int {
	if l := t.runner.launch; l.Kernel.UsesStack {
		return l.Instance.StackSize
	}
	return 0
}

// StackSave returns the local address of the top of the stack.
func (t *Thread) StackSave(int) uint32 { return t.LocalSize() }

// StackRestore releases what was allocated since StackSave returned top.
func (t *Thread) StackRestore(line int, top uint32) {
	if top < t.localSize || top > t.LocalSize() {
		t.raise(line, fault.New(fault.ErrOutOfBounds, "stackrestore to %#x, which is not in the stack", top))
	}
	t.stacks[t.Index] = top - t.localSize
}
