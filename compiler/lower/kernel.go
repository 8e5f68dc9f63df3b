package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

func (b *body) enterKernel() {
	decl := b.fn.decl
	b.kernel = b.fn.kernel
	b.module.out.Kernels = append(b.module.out.Kernels, b.kernel)
	for _, v := range b.module.perThread {
		b.module.spend(v.Pos, 1)
		b.declare(v, nil)
	}
	b.scope = newScope(b.scope)
	for _, param := range decl.Params {
		b.declareKernelParam(param)
	}
	for _, attribute := range decl.Attributes {
		switch attribute.Text {
		case "reqntid":
			b.kernel.RequiredBlock = shape(attribute)
		case "maxntid":
			limit := shape(attribute)
			b.kernel.MaxThreads = int(min(int64(limit[0])*int64(limit[1])*int64(limit[2]), math.MaxInt32))
		default:
			readClusterRule(&b.kernel.Cluster, attribute)
		}
	}
}

// shape reads the sizes in x, y and z that follow a directive.
func shape(attribute syntax.Attribute) [3]int {
	sizes := [3]int{1, 1, 1}
	for i, n := range attribute.Values {
		if i >= len(sizes) || n < 1 || n > math.MaxUint16 {
			panic(invalid(attribute.Pos, ".%s takes up to three sizes from 1 to %d", attribute.Text, math.MaxUint16))
		}
		sizes[i] = int(n)
	}
	return sizes
}

func (b *body) declareKernelParam(decl *syntax.Var) {
	if decl.Space.Text != "param" || decl.IsRange {
		panic(invalid(decl.Pos, "the kernel parameter %s must be one .param variable", decl.Name))
	}
	v := newVariable(decl)
	v.offset = alignUp(b.kernel.ParamSize, v.align)
	if b.kernel.ParamSize = v.offset + v.size; b.kernel.ParamSize > MaxParamSize {
		panic(unsupported(decl.Pos, "%s takes the parameters past %d KiB", decl.Name, MaxParamSize>>10))
	}
	b.scope.declare(decl.Pos, decl.Name, v)
	b.kernel.Params = append(b.kernel.Params, ssa.Param{
		Name: decl.Name, Offset: v.offset, Size: v.size, Align: v.align, Type: declaredType(decl).name,
		Array: len(decl.Dims) > 0 || decl.Vector > 0, Pointer: decl.Pointer != nil,
	})
}

func (b *body) finishKernel() {
	b.kernel.Registers = int(b.registers)
	b.layOutShared()
}
