package ptx_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// Saxpy is the function that ptxgo generates for the kernel y[i] += a*x[i].
func Example() {
	x, y := []float32{1, 2, 3}, []float32{10, 20, 30}
	if err := Saxpy(context.Background(), ptx.Linear(len(x), 256), int32(len(x)), 2, x, y); err != nil {
		log.Fatal(err)
	}
	fmt.Println(y)
	// Output: [12 24 36]
}

func ExampleTiles() {
	config := ptx.Tiles(1920, 1080, 16, 16)
	fmt.Println(config.Grid, config.Block)
	// Output: (120, 68, 1) (16, 16, 1)
}

func ExampleFault() {
	x, y := make([]float32, 1000), make([]float32, 999)
	err := Saxpy(context.Background(), ptx.Linear(1000, 256), 1000, 2, x, y)

	var fault *ptx.Fault
	if errors.As(err, &fault) {
		fmt.Println(errors.Is(err, ptx.ErrOutOfBounds))
		fmt.Printf("line %d, block %v, thread %v: byte %d of %s\n", fault.Line, fault.Block, fault.Thread, fault.Offset, fault.Buffer)
	}
	// Output:
	// true
	// line 35, block (3, 0, 0), thread (231, 0, 0): byte 3996 of y
}

// A buffer lasts between launches, and the host reaches it without a copy.
func ExampleAlloc() {
	device := ptx.NewDevice(ptx.Options{})
	module, err := device.Load(&saxpyModule)
	if err != nil {
		log.Fatal(err)
	}
	sum, err := ptx.Alloc[float32](device, 4)
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		err := module.Launch(context.Background(), "saxpy", ptx.Linear(2, 32), 2, float32(1), []float32{1, 2}, sum.Add(2))
		if err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(ptx.View(device, sum, 4))
	fmt.Println(ptx.Free(device, sum))
	// Output:
	// [0 0 3 6] <nil>
	// <nil>
}

func ExampleRegisterReadOnly() {
	device := ptx.NewDevice(ptx.Options{})
	module, err := device.Load(&saxpyModule)
	if err != nil {
		log.Fatal(err)
	}
	weights, err := ptx.RegisterReadOnly(device, []float32{1, 2})
	if err != nil {
		log.Fatal(err)
	}
	err = module.Launch(context.Background(), "saxpy", ptx.Linear(2, 32), 2, float32(1), []float32{5, 5}, weights)
	fmt.Println(errors.Is(err, ptx.ErrReadOnly))
	// Output: true
}

// Launch finds a kernel by name, and checks the arguments against its parameters.
func ExampleModule_Launch() {
	module, err := ptx.Default().Load(&saxpyModule) // or the generated LoadSaxpyModule
	if err != nil {
		log.Fatal(err)
	}
	defer module.Unload()
	x, y := []float32{1, 2}, []float32{10, 20}
	err = module.Launch(context.Background(), "saxpy", ptx.Linear(2, 32), len(x), float32(3), ptx.ReadOnly(x), y)
	fmt.Println(y, err)
	fmt.Println(module.Launch(context.Background(), "saxpy", ptx.Linear(2, 32), len(x), 3.0, x, y))
	// Output:
	// [13 26] <nil>
	// kernel saxpy: invalid launch: argument 2 (a): a value of 8 bytes, but the parameter has 4
}

// A kernel reads and writes the module's variables, and so can the host.
func ExampleVariable() {
	module, err := ptx.Default().Load(&filterModule) // It declares: __constant__ float weights[3];
	if err != nil {
		log.Fatal(err)
	}
	defer module.Unload()
	address, n, err := ptx.Variable[float32](module, "weights")
	if err != nil {
		log.Fatal(err)
	}
	weights, err := ptx.View(module.Device(), address, n)
	if err != nil {
		log.Fatal(err)
	}
	copy(weights, []float32{0.25, 0.5, 0.25})
	fmt.Println(weights)
	// Output: [0.25 0.5 0.25]
}

var filterModule = abi.Module{
	AddressBits: 64, ConstSize: 12,
	Variables: []abi.Variable{{Name: "weights", Constant: true, Size: 12, Align: 4}},
}

// This texture blends RGBA bytes, and gives a kernel floats from 0 to 1.
func ExampleNewTexture() {
	const width, height = 640, 480
	pixels := make([]uint8, width*height*4)
	image, err := ptx.NewTexture(ptx.Default(), pixels, ptx.TextureOptions{
		Size: ptx.Dim3{X: width, Y: height}, Channels: 4, Linear: true, Fractions: true,
	})
	if err != nil {
		log.Fatal(err)
	}
	// Launches that take image go here.
	fmt.Println(ptx.FreeTexture(ptx.Default(), image))
	// Output: <nil>
}

func ExampleModule_Plan() {
	module, err := ptx.NewDevice(ptx.Options{Portable: true}).Load(&saxpyModule)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(module.Plan("saxpy", ptx.Dim3{X: 256}))
	// Output: loops <nil>
}

func ExampleToFloat16() {
	fmt.Println(ptx.ToFloat16(0.1), ptx.ToBFloat16(0.1), ptx.ToFloat16(1e6))
	// Output: 0.099975586 0.100097656 +Inf
}
