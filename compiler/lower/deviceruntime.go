package lower

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file holds the functions of CUDA's device runtime, libcudadevrt. Launches run in one order that suits every
// stream and event, so those are numbers that nothing looks at, except for the stream of tail launches.

// launchShape is a grid, a block, and the bytes of dynamic shared memory.
var launchShape = slices.Repeat([]ssa.Type{word}, 7)

var deviceRuntime = map[string]*builtin{
	"cudaGetParameterBuffer":   {[]ssa.Type{long, long}, func(in *instr, args []value) value { return in.parameterBuffer(args[1]) }},
	"cudaLaunchDevice":         {slices.Concat([]ssa.Type{long, long}, launchShape, []ssa.Type{long}), launchChild},
	"cudaGetParameterBufferV2": {append([]ssa.Type{long}, launchShape...), prepareChild},
	"cudaLaunchDeviceV2":       {[]ssa.Type{long, long}, launchPrepared},

	"cudaGetLastError":    {nil, func(in *instr, _ []value) value { return in.swapLastError(in.word(success)) }},
	"cudaPeekAtLastError": {nil, func(in *instr, _ []value) value { return in.report(in.swapLastError(in.word(success))) }},
	"cudaGetErrorString":  {[]ssa.Type{word}, errorString},

	"cudaStreamCreateWithFlags": {[]ssa.Type{long, word}, createHandle},
	"cudaEventCreateWithFlags":  {[]ssa.Type{long, word}, createHandle},
	"cudaStreamDestroy":         {[]ssa.Type{long}, succeed},
	"cudaEventDestroy":          {[]ssa.Type{long}, succeed},
	"cudaEventRecord":           {[]ssa.Type{long, long}, succeed},
	"cudaStreamWaitEvent":       {[]ssa.Type{long, long, word}, succeed},

	"cudaMalloc": {[]ssa.Type{long, long}, deviceMalloc},
	"cudaFree":   {[]ssa.Type{long}, func(in *instr, args []value) value { in.intrinsic(free, args[0]); return in.word(success) }},
	"cudaMemcpyAsync": {[]ssa.Type{long, long, long, word, long}, func(in *instr, args []value) value {
		in.intrinsic(childCopy, args[0], args[1], args[2], args[4].is(tailStream))
		return in.word(success)
	}},

	"cudaCGGetIntrinsicHandle": {[]ssa.Type{word}, func(in *instr, _ []value) value { return in.special(ssa.Workspace) }},
	"cudaCGSynchronize":        {[]ssa.Type{long, word}, synchroniseGrid},
	"cudaCGSynchronizeGrid":    {[]ssa.Type{long, word}, synchroniseGrid},
}

var runtimeSymbol = regexp.MustCompile(`^(?:__cudaCDP2|(?:__)?cuda)([A-Z]\w*)$`)

// runtimeName returns what CUDA C calls a function of the device runtime, or "" for any other symbol.
func runtimeName(symbol string) string {
	if match := runtimeSymbol.FindStringSubmatch(strings.TrimSuffix(symbol, "_ptsz")); match != nil {
		return "cuda" + match[1]
	}
	return ""
}

var (
	childParamSize = &ssa.Intrinsic{Method: "ChildParamSize", Results: []ssa.Type{word}}
	childLaunch    = &ssa.Intrinsic{Method: "ChildLaunch", Results: []ssa.Type{word}}
	childCopy      = &ssa.Intrinsic{Method: "ChildCopy"}
	lastError      = &ssa.Intrinsic{Method: "SwapLastError", Results: []ssa.Type{word}}
	noChildBuffer  = &ssa.Intrinsic{Method: "NoChildBuffer"}
)

// The values of cudaError_t that can arise.
const (
	success              = 0
	outOfMemory          = 2
	invalidConfiguration = 9
)

const (
	tailStream    = 3  // cudaStreamTailLaunch
	createdHandle = 16 // which is none of the streams that CUDA names

	// A parameter buffer is a block from malloc that lasts until the launch. So many bytes before it hold the kernel and its shape.
	launchHeader = 64
)

func succeed(in *instr, _ []value) value { return in.word(success) }

func (in *instr) swapLastError(code value) value { return in.intrinsic(lastError, code)[0] }

// report keeps an error for cudaGetLastError, and returns it.
func (in *instr) report(code value) value {
	in.when(code.nonzero(), func() { in.swapLastError(code) })
	return code
}

func scalarAccess(t ssa.Type) *ssa.Access {
	return &ssa.Access{Space: ssa.Generic, Elem: ssa.ElemOf(t), Count: 1}
}

func (in *instr) storePointer(at, pointer value) {
	pointer = pointer.resize(either(in.module.file.AddressSize == 32, word, long), false)
	in.build.Store(scalarAccess(pointer.Type), at.Value, pointer.Value)
}

func createHandle(in *instr, args []value) value {
	in.storePointer(args[0], in.int(long, createdHandle))
	return in.word(success)
}

func deviceMalloc(in *instr, args []value) value {
	block := in.intrinsic(malloc, args[1])[0]
	in.storePointer(args[0], block)
	return in.report(block.is(0).choose(in.word(outOfMemory), in.word(success)))
}

func (in *instr) parameterBuffer(size value) value {
	block := in.intrinsic(malloc, size.plus(launchHeader))[0]
	in.faultIf(block.is(0), noChildBuffer)
	return block.plus(launchHeader)
}

// launchChild takes the kernel, its parameters, its shape and the stream.
func launchChild(in *instr, args []value) value {
	last, buffer := len(args)-1, args[1]
	status := in.intrinsic(childLaunch, append(args[:last:last], args[last].is(tailStream))...)[0]
	in.when(buffer.nonzero(), func() { in.intrinsic(free, buffer.plus(-launchHeader)) })
	return in.report(status)
}

func prepareChild(in *instr, args []value) value {
	buffer := in.parameterBuffer(in.intrinsic(childParamSize, args[0])[0].resize(long, false))
	for i, field := range args {
		in.build.Store(scalarAccess(field.Type), buffer.plus(int64(8*i-launchHeader)).Value, field.Value)
	}
	return buffer
}

func launchPrepared(in *instr, args []value) value {
	buffer, stream := args[0], args[1]
	var fields []value
	for i, t := range append([]ssa.Type{long}, launchShape...) {
		fields = append(fields, in.load(scalarAccess(t), buffer.plus(int64(8*i-launchHeader)))[0])
	}
	return launchChild(in, append(slices.Insert(fields, 1, buffer), stream))
}

// errorString keeps the messages in a variable of the module, which it makes when it first needs it.
func errorString(in *instr, args []value) value {
	m, text, offset := in.module, "unrecognized error code\x00", in.int(long, 0)
	for _, known := range []struct {
		code    int64
		message string
	}{{success, "no error"}, {outOfMemory, "out of memory"}, {invalidConfiguration, "invalid configuration argument"}} {
		offset = args[0].is(known.code).choose(in.int(long, int64(len(text))), offset)
		text += known.message + "\x00"
	}
	if m.errorStrings == nil {
		m.errorStrings = &variable{space: ssa.Global, index: len(m.out.Vars)}
		m.out.Vars = append(m.out.Vars, &ssa.Var{Name: "cudaGetErrorString$", Space: ssa.Global, Size: len(text), Align: 1, Init: []ssa.Chunk{{Bytes: []byte(text)}}})
	}
	return in.addressOf(m.errorStrings).add(offset)
}

// synchroniseGrid is the barrier of cooperative groups, on the same word of the workspace. The blocks add up to 2^31
// between them, so its top bit flips when the last arrives.
func synchroniseGrid(in *instr, args []value) value {
	const arrivals, flip = 4, -1 << 31
	in.when(args[0].is(0), func() { in.trap(ssa.TrapNotCooperative) })
	in.emit(ssa.OpBarrier, ssa.Void, 0)
	isOrigin := func(x ssa.Special) value { return in.special(x).add(in.special(x + 1)).add(in.special(x + 2)).is(0) }
	in.when(isOrigin(ssa.TidX), func() {
		blocks := in.special(ssa.NctaidX).mul(in.special(ssa.NctaidY)).mul(in.special(ssa.NctaidZ))
		share, at := isOrigin(ssa.CtaidX).choose(in.word(flip+1).sub(blocks), in.word(1)), args[0].plus(arrivals)
		read := &ssa.Access{Space: ssa.Global, Elem: ssa.ElemI32, Count: 1, Ordering: in.relaxed()}
		add := *read
		add.Atomic = ssa.AtomicAdd
		fence(in)
		old := in.wrap(in.build.Emit(ssa.OpAtomic, word, 0, &add, at.Value, share.Value))
		in.repeat(func() value { return in.load(read, at)[0].xor(old).hasSign() })
		fence(in)
	})
	in.emit(ssa.OpBarrier, ssa.Void, 0)
	return in.word(success)
}
