// Package kernels holds the example's kernel twice: as PTX for a GPU, and translated for the CPU.
//
// It is a package of its own because a GPU binding uses cgo, which Go does not allow beside assembly.
package kernels

import _ "embed" // for PTX

//go:generate go tool ptxgo -sig "sobel(out []byte, in const []byte, width, height int32)" sobel.ptx

// PTX is the module, for a GPU's driver to load.
//
//go:embed sobel.ptx
var PTX string
