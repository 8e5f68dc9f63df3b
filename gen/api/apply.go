package api

import (
	"cmp"
	"errors"
	"fmt"
	"go/constant"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file holds a signature against the kernel that it names, and writes one back.

// ErrNoKernel is the cause of the error for a signature that names none of the candidates.
var ErrNoKernel = errors.New("there is no kernel")

// Apply gives a signature to the one kernel that it names among candidates, in each module that has that.
func (s *Signature) Apply(candidates []*Kernel) error {
	matches := slices.DeleteFunc(slices.Clone(candidates), func(k *Kernel) bool {
		return !slices.Contains(k.aliases, Normalize(s.Kernel))
	})
	if exact := slices.DeleteFunc(slices.Clone(matches), func(k *Kernel) bool { return k.Name != s.Kernel }); len(exact) > 0 {
		matches = exact
	}
	switch {
	case len(matches) == 0:
		return s.errorf("%w %s; `ptxgo info` lists them", ErrNoKernel, s.Kernel)
	case slices.ContainsFunc(matches[1:], func(k *Kernel) bool { return !k.isSameInstance(matches[0]) }):
		return s.errorf("%s could be %s or %s; write the PTX name, or put the input's file name and a colon before it",
			s.Kernel, matches[0].Name, matches[1].Name)
	}
	for _, k := range matches {
		if k.signature != nil {
			return s.errorf("%s already has the signature %q", k.Name, k.signature)
		}
		if err := k.apply(s); err != nil {
			return s.errorf("%w", err)
		}
	}
	return nil
}

func (k *Kernel) apply(s *Signature) error {
	k.signature, k.Shared = s, s.shared
	if s.goName != "" {
		k.GoName, k.PlainName = s.goName, ""
	}
	if err := k.requireBlock(s.block); err != nil || s.params == nil {
		return err
	}
	if len(s.params) > len(k.Params) {
		return fmt.Errorf("%s has only %d parameters", k.Name, len(k.Params))
	}
	for i, p := range k.Params {
		given := Param{Constant: constant.MakeInt64(0)}
		if i < len(s.params) {
			given = s.params[i]
		} else if k.uses[i].read {
			return fmt.Errorf("%s has %d parameters, and only trailing ones that it never reads may be left out", k.Name, len(k.Params))
		}
		var err error
		if k.Args[i], err = k.bind(given, i); err != nil {
			return fmt.Errorf("parameter %d is %s: %w", i+1, PTXType(p), err)
		}
	}
	return nil
}

// requireBlock fixes the shape of the kernel's blocks, unless that is zero. The kernel must not have been planned yet.
func (k *Kernel) requireBlock(block [3]int) error {
	switch {
	case block == [3]int{}:
		return nil
	case k.RequiredBlock != [3]int{} && k.RequiredBlock != block:
		return fmt.Errorf("%s requires blocks of %s", k.Name, blockText(k.RequiredBlock))
	case k.MaxThreads != 0 && threadsIn(block) > k.MaxThreads:
		return fmt.Errorf("%s allows at most %d threads in a block", k.Name, k.MaxThreads)
	}
	k.RequiredBlock = block
	return nil
}

func blockText(block [3]int) string { return fmt.Sprintf("%dx%dx%d", block[0], block[1], block[2]) }

// FaultNames returns what a fault calls each parameter, or "" where its name in the PTX will do.
// That will not do if it repeats a mangled name.
func (k *Kernel) FaultNames() []string {
	names := make([]string, len(k.Args))
	for i, p := range k.Args {
		if k.Declaration != "" && strings.Contains(k.Params[i].Name, k.Name) {
			names[i] = cmp.Or(p.Name, fmt.Sprint("p", i))
		} else if k.fromSource || k.signature != nil && k.signature.params != nil {
			names[i] = p.Name
		}
	}
	return names
}

// bind checks what a signature gives for a parameter, whose type would otherwise be inferred.
func (k *Kernel) bind(given Param, index int) (Param, error) {
	p, inferred := k.Params[index], k.Args[index].Type
	if given.Constant != nil {
		bits, err := constantBits(given.Constant, p, inferred == float32Type || inferred == float64Type)
		return Param{Constant: constant.MakeUint64(bits)}, err
	}
	if t, ok := given.Type.(machineInt); ok {
		// PTX does not say whether a parameter has a sign, so only C++ can overrule the signature.
		t.passedAs = cmp.Or(k.ranges[index], integerOf(integerType(p.Size, t.unsigned)))
		if p.Array || t.passedAs == (basic{}) || isFloat(p.Type) || inferred == float32Type || inferred == float64Type {
			return given, fmt.Errorf("%s cannot be %s", given.Name, given.Type)
		}
		return Param{Name: given.Name, Type: t}, nil
	}
	if !k.fits(given.Type, p) {
		return given, fmt.Errorf("%s %s takes %d bytes, not %d", given.Name, given.Type, given.Type.size(k.addressSize), p.Size)
	}
	// Bits of the right size but the wrong kind would be misread in silence.
	_, isSlice := given.Type.(slice)
	_, isBasic := given.Type.(basic)
	givenFloat := given.Type == float32Type || given.Type == float64Type
	if !p.Array && p.Type[0] != 'b' && (isBasic || isSlice) && givenFloat != isFloat(p.Type) {
		return given, fmt.Errorf("%s cannot be %s", given.Name, given.Type)
	}
	return given, nil
}

// constantBits returns the bits that pass value for p.
func constantBits(value constant.Value, p ssa.Param, float bool) (uint64, error) {
	if float || value.Kind() == constant.Float && (p.Type == "b32" || p.Type == "b64") {
		f, _ := constant.Float64Val(value)
		if p.Size == 8 {
			return math.Float64bits(f), nil
		}
		if math.Abs(f) <= math.MaxFloat32 {
			return uint64(math.Float32bits(float32(f))), nil
		}
	} else if value.Kind() == constant.Int && (p.Size <= 8 && !strings.HasPrefix(p.Type, "f") || constant.Sign(value) == 0) {
		mask := uint64(math.MaxUint64) >> max(64-8*p.Size, 0)
		if n, ok := constant.Uint64Val(value); ok && n <= mask {
			return n, nil
		}
		if n, ok := constant.Int64Val(value); ok && n < 0 && uint64(^n) <= mask>>1 {
			return uint64(n) & mask, nil
		}
	}
	return 0, errors.New("it cannot hold " + value.String())
}

// Signature returns the text of a signature that would give k its Go name and parameters.
func (k *Kernel) Signature() string {
	var params []string
	for i, p := range k.Args {
		if p.Constant == nil {
			params = append(params, p.Name+" "+p.Type.String())
		} else if i < len(k.signature.params) {
			params = append(params, constantText(k.signature.params[i].Constant))
		}
	}
	text := fmt.Sprintf("%s=%s(%s)", k.GoName, k.Name, strings.Join(params, ", "))
	if k.signature != nil && k.signature.block != [3]int{} {
		text += " block=" + blockText(k.signature.block)
	}
	if k.Shared != nil {
		text += fmt.Sprint(" shared=", *k.Shared)
	}
	return text
}

// constantText is value.String without its rounding to six digits.
func constantText(value constant.Value) string {
	if value.Kind() != constant.Float {
		return value.ExactString()
	}
	f, _ := constant.Float64Val(value)
	text := strconv.FormatFloat(f, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0" // An integer would give a .b32 other bits.
	}
	return text
}
