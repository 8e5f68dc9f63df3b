package lower

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// builtin is a function that the CUDA driver or its device runtime provides.
type builtin struct {
	params []ssa.Type // one for each word of a struct
	// expand returns the result, if there is one.
	expand func(in *instr, args []value) value
}

const long, word = ssa.I64, ssa.I32

var (
	printf     = &ssa.Intrinsic{Method: "Printf", Results: []ssa.Type{word}}
	malloc     = &ssa.Intrinsic{Method: "Malloc", Results: []ssa.Type{long}}
	free       = &ssa.Intrinsic{Method: "Free"}
	assertFail = &ssa.Intrinsic{Method: "AssertFail", Solitary: true}
)

// driverFunctions may be replaced by a module's own.
var driverFunctions = map[string]*builtin{
	"vprintf": {[]ssa.Type{long, long}, calling(printf)},
	"malloc":  {[]ssa.Type{long}, calling(malloc)},
	"free":    {[]ssa.Type{long}, calling(free)},
	"__assertfail": {[]ssa.Type{long, long, word, long, long}, func(in *instr, args []value) value {
		in.intrinsic(assertFail, args[:4]...) // The last is the size of a character.
		in.abort()
		return value{}
	}},
	"__cuda_syscall_aligned_malloc": {[]ssa.Type{long, long}, alignedMalloc},
}

// builtinNamed returns nil if there is none.
func builtinNamed(name string) *builtin {
	if b := driverFunctions[name]; b != nil {
		return b
	}
	return deviceRuntime[runtimeName(name)]
}

// calling makes the expansion that hands the arguments to the runtime.
func calling(intrinsic *ssa.Intrinsic) func(*instr, []value) value {
	return func(in *instr, args []value) value { return append(in.intrinsic(intrinsic, args...), value{})[0] }
}

// maxHeapAlignment is how well the runtime aligns its heap.
const maxHeapAlignment = 1 << 24

// alignedMalloc relies on the heap, which aligns a block to the least power of two that is above its size.
func alignedMalloc(in *instr, args []value) value {
	size, alignment := args[0], args[1]
	possible := alignment.plus(-1).below(in.int(long, maxHeapAlignment)).and(alignment.and(alignment.plus(-1)).is(0))
	return in.intrinsic(malloc, possible.choose(size.op(ssa.OpMaxU, alignment.shr(1)), in.int(long, -1)))[0]
}

// callBuiltin adapts the widths that the module declares, which follow its address size, to the runtime's.
func (in *instr) callBuiltin(fn *function, args []value) (results []value) {
	target, declared := builtinNamed(fn.decl.Name), fn.signature.results
	misdeclared := invalid(in.node.Pos, "%s is not declared as CUDA defines it", fn.decl.Name)
	if len(args) != len(target.params) || slices.ContainsFunc(slices.Concat(fn.signature.params, declared), func(f *formal) bool { return f.size < 4 }) {
		panic(misdeclared)
	}
	for i, t := range target.params {
		args[i] = args[i].bits().resize(t, false)
	}
	switch result := target.expand(in, args); {
	case len(declared) == 0:
		return nil
	case len(declared) == 1 && len(declared[0].pieces) == 1 && result.exists():
		return []value{result.as(declared[0].pieces[0].typ)}
	}
	panic(misdeclared)
}
