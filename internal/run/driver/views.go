package driver

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"github.com/ptxgo/ptxgo/internal/run/launch"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// This file makes what kernels see a buffer through: textures, surfaces and tensor maps.

var addressModes = map[string]ptx.AddressMode{"wrap": ptx.Wrap, "mirror": ptx.Mirror, "border": ptx.Border}

// imageMaker makes textures and surfaces of one type over a buffer's memory.
type imageMaker interface {
	texture(*ptx.Device, []byte, ptx.TextureOptions) (ptx.Texture, error)
	surface(*ptx.Device, []byte, ptx.SurfaceOptions) (ptx.Surface, error)
}

var imageMakers = map[launch.DType]imageMaker{
	"u8": imagesOf[uint8]{}, "s8": imagesOf[int8]{}, "u16": imagesOf[uint16]{}, "s16": imagesOf[int16]{},
	"u32": imagesOf[uint32]{}, "s32": imagesOf[int32]{}, "f16": imagesOf[ptx.Float16]{}, "f32": imagesOf[float32]{},
}

type imagesOf[T ptx.Channel] struct{}

func (imagesOf[T]) elements(data []byte) []T {
	var element T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(element)))
}

func (m imagesOf[T]) texture(d *ptx.Device, data []byte, options ptx.TextureOptions) (ptx.Texture, error) {
	return ptx.NewTexture(d, m.elements(data), options)
}

func (m imagesOf[T]) surface(d *ptx.Device, data []byte, options ptx.SurfaceOptions) (ptx.Surface, error) {
	return ptx.NewSurface(d, m.elements(data), options)
}

var tensorMapMakers = map[launch.DType]func(ptx.Ptr[byte], ptx.TensorMapOptions) (ptx.TensorMap, error){
	"u8": tensorMapOf[uint8], "s8": tensorMapOf[int8], "u16": tensorMapOf[uint16], "s16": tensorMapOf[int16],
	"u32": tensorMapOf[uint32], "s32": tensorMapOf[int32], "u64": tensorMapOf[uint64], "s64": tensorMapOf[int64],
	"f16": tensorMapOf[ptx.Float16], "bf16": tensorMapOf[ptx.BFloat16], "f32": tensorMapOf[float32], "f64": tensorMapOf[float64],
}

func tensorMapOf[T ptx.TensorElement](p ptx.Ptr[byte], options ptx.TensorMapOptions) (ptx.TensorMap, error) {
	return ptx.NewTensorMap(ptx.Ptr[T](p), options)
}

// makeViews makes the textures, surfaces and tensor maps, once the buffers have been placed.
func (s *session) makeViews() error {
	var errs [3]error
	s.textures, errs[0] = makeEach("texture", s.file.Textures, s.texture)
	s.surfaces, errs[1] = makeEach("surface", s.file.Surfaces, s.surface)
	s.tensorMaps, errs[2] = makeEach("tensor map", s.file.TensorMaps, s.tensorMap)
	return errors.Join(errs[:]...)
}

func makeEach[Spec, View any](kind string, specs map[string]Spec, build func(Spec) (View, error)) (views map[string]View, err error) {
	views = map[string]View{}
	for _, name := range slices.Sorted(maps.Keys(specs)) {
		if views[name], err = build(specs[name]); err != nil {
			return nil, fmt.Errorf("%s %q: %w", kind, name, err)
		}
	}
	return views, nil
}

func (s *session) imageMaker(image launch.Image) (imageMaker, error) {
	dtype := s.buffers[image.Buffer].DType
	switch {
	case imageMakers[dtype] == nil:
		return nil, fmt.Errorf("its texels cannot be %s", dtype)
	case slices.Contains(image.Dims, 0):
		return nil, fmt.Errorf("dims %v has no texels", image.Dims)
	}
	return imageMakers[dtype], nil
}

func (s *session) texture(t launch.Texture) (ptx.Texture, error) {
	maker, err := s.imageMaker(t.Image)
	if err != nil {
		return 0, err
	}
	mode := addressModes[t.Address]
	texture, err := maker.texture(s.device, s.buffers[t.Buffer].data, ptx.TextureOptions{
		Size: dim3(t.Dims), Channels: t.Channels, Address: [3]ptx.AddressMode{mode, mode, mode},
		Linear: t.Filter == "linear", Normalized: t.Normalized, Fractions: t.Read == "normalized",
	})
	if err != nil {
		return 0, err
	}
	return texture, bind(s.modules, t.Reference, texture, ptx.BindTexture)
}

func (s *session) surface(image launch.Image) (ptx.Surface, error) {
	maker, err := s.imageMaker(image)
	if err != nil {
		return 0, err
	}
	surface, err := maker.surface(s.device, s.buffers[image.Buffer].data, ptx.SurfaceOptions{Size: dim3(image.Dims), Channels: image.Channels})
	if err != nil {
		return 0, err
	}
	return surface, bind(s.modules, image.Reference, surface, ptx.BindSurface)
}

// bind binds a reference in each module that has it, unless its name is empty. It is an error if none has.
func bind[Handle any](modules []*ptx.Module, name string, handle Handle, bindIn func(*ptx.Module, string, Handle) error) (err error) {
	bound := name == ""
	for _, m := range modules {
		if err = bindIn(m, name, handle); err == nil {
			bound = true
		}
	}
	if bound {
		return nil
	}
	return err
}

func (s *session) tensorMap(m launch.TensorMap) (ptx.TensorMap, error) {
	b := s.buffers[m.Buffer]
	return tensorMapMakers[b.DType](b.address, ptx.TensorMapOptions{
		Dims: m.Dims, Strides: m.Strides, Box: m.Box, Steps: m.Steps, Swizzle: m.Swizzle, FillNaN: m.Fill == "nan",
	})
}
