package ptx

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/runtime/abi"
)

// BindTexture makes a texture reference of the module, a .texref, stand for t in the launches that follow.
// The zero Texture unbinds it. Like any write to a module's variable, it must not overlap a launch that reads it.
func BindTexture(m *Module, name string, t Texture) error { return m.bind(name, "texture", uint64(t)) }

// BindSurface is [BindTexture] for a .surfref.
func BindSurface(m *Module, name string, s Surface) error { return m.bind(name, "surface", uint64(s)) }

// bind sets the variable that holds a reference's handle.
func (m *Module) bind(name, kind string, handle uint64) error {
	i := slices.IndexFunc(m.instance.Variables, func(v abi.Variable) bool { return v.Name == name && v.Reference == kind })
	if i < 0 {
		return fmt.Errorf("%s has no %s reference %q", m.instance.File, kind, name)
	}
	held, err := View(m.device, Ptr[uint64](m.instance.Symbols[i]), 1)
	if err == nil {
		held[0] = handle
	}
	return err
}
