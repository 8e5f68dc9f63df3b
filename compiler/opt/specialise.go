package opt

import "github.com/ptxgo/ptxgo/compiler/ssa"

// Specialise uses in f, a kernel's own function, what the kernel's declaration fixes: the shape
// of its blocks, where dynamic shared memory starts, and which parameter bytes there are to read.
// It finds more once addresses have been folded.
//
//	n = special ntid.x; p = load [param] 8    =>    n = 128; p = param 8        with .reqntid 128
func Specialise(f *ssa.Func, kernel *ssa.Kernel) {
	rewrite(f, func(build *ssa.Builder, v *ssa.Value) {
		switch {
		case v.Op == ssa.OpSpecial:
			if n, ok := fixedSpecial(kernel, ssa.Special(v.Int)); ok {
				v.ReplaceWith(build.Int(v.Type, int64(n)))
			}
		case v.Op == ssa.OpLoad && v.Access().Space == ssa.Parameter:
			readParam(build, v, kernel.ParamSize)
		}
	})
}

func fixedSpecial(kernel *ssa.Kernel, s ssa.Special) (n int, ok bool) {
	switch s {
	case ssa.DynamicShared:
		return kernel.SharedSize, true
	case ssa.NtidX, ssa.NtidY, ssa.NtidZ:
		n = kernel.RequiredBlock[s-ssa.NtidX]
		return n, n > 0
	case ssa.TidX, ssa.TidY, ssa.TidZ:
		return 0, kernel.RequiredBlock[s-ssa.TidX] == 1
	}
	return 0, false
}

// readParam turns a load that is certain to be valid into pure values.
func readParam(build *ssa.Builder, load *ssa.Value, paramSize int) {
	access := load.Access()
	base, offset := splitOffset(load.Args[0])
	if base != nil || !fitsFrame(offset, access.Size(), paramSize) {
		return
	}
	elements := make([]*ssa.Value, access.Count)
	for i := range elements {
		elements[i] = build.Emit(ssa.OpParam, access.Elem.Type(), offset+int64(i*access.Elem.Size()), access.Elem)
	}
	replaceResults(load, elements...)
}

// fitsFrame reports whether an access is aligned, and inside the first limit bytes.
func fitsFrame(offset int64, size, limit int) bool {
	return offset >= 0 && offset%int64(size) == 0 && offset <= int64(limit-size)
}
