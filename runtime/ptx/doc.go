// Package ptx launches the kernels that ptxgo has translated to Go.
//
// Most programs need only a [Config], and the function that ptxgo generated:
//
//	err := Saxpy(ctx, ptx.Linear(len(x), 256), int32(len(x)), 2, x, y)
//
// A kernel works on the slices in place. The launch returns when the kernel has finished, has faulted
// (see [Fault]) or has been cancelled by its context. Every access is checked, and any number
// of goroutines may launch at once.
//
// Underneath is a layer like the CUDA driver's. A [Device] owns workers and the buffers that last
// between launches ([Alloc], [Register]), which a [Ptr] points into, and its textures ([NewTexture]).
// A [Module] is loaded on a device, owns its variables, and can launch kernels by name.
// [CopyToDevice], [CopyFromDevice], [Copy] and [Fill] move data, and [Device.OnLaunch] reports each launch.
//
// [Device.Load], [Module.Call] and [LazyModule] are what generated code is built on. Programs seldom need them.
package ptx
