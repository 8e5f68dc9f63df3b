package main

import (
	"context"
	"errors"
	"image"

	"github.com/ptxgo/ptxgo/examples/edges/kernels"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// A gpuPath runs the Sobel kernel of a PTX module on a GPU. A binding to the CUDA driver would provide one.
type gpuPath func(ctx context.Context, module string, out, in *image.Gray) error

// errNoGPU is what a gpuPath returns on a machine without a GPU or its driver.
var errNoGPU = errors.New("no GPU")

// findEdges uses the GPU if there is one, and otherwise runs the same kernel on the CPU.
// The rows of in must have no padding between them.
func findEdges(ctx context.Context, onGPU gpuPath, in *image.Gray) (*image.Gray, error) {
	out := image.NewGray(in.Rect)
	err := onGPU(ctx, kernels.PTX, out, in)
	if errors.Is(err, errNoGPU) {
		width, height := in.Rect.Dx(), in.Rect.Dy()
		err = kernels.Sobel(ctx, ptx.Tiles(width, height, 32, 8), out.Pix, in.Pix, int32(width), int32(height))
	}
	return out, err
}

// withoutBinding is the gpuPath of a program that is built without a GPU binding, as this one is.
func withoutBinding(context.Context, string, *image.Gray, *image.Gray) error { return errNoGPU }
