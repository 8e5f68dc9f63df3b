package launch

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
)

// check reports the first fault that shows without the module.
func (f *File) check() error {
	if len(f.Link) > maxLinked {
		return fmt.Errorf(`"link" has more files than the limit of %d`, maxLinked)
	}
	if f.PTX == "" {
		return errors.New(`"ptx" must name the file that holds the kernels`)
	}
	for i, name := range f.Link {
		if name == "" || name == f.PTX || slices.Contains(f.Link[:i], name) {
			return fmt.Errorf(`"link" must name further files, each once, but has %q`, name)
		}
	}
	room := int64(min(MaxMemory, math.MaxInt))
	for _, name := range f.BufferNames() {
		if err := f.checkBuffer(f.Buffers[name], room); err != nil {
			return fmt.Errorf("buffer %q: %w", name, err)
		}
		room -= int64(f.Buffers[name].Size())
	}
	if err := cmp.Or(
		checkEach("texture", f.Textures, f.checkTexture),
		checkEach("surface", f.Surfaces, f.checkImage),
		checkEach("tensor map", f.TensorMaps, f.checkTensorMap),
	); err != nil {
		return err
	}
	for i, l := range f.Launches {
		if err := f.checkLaunch(l); err != nil {
			return fmt.Errorf("launch %d: %w", i+1, err)
		}
	}
	return nil
}

func (f *File) checkBuffer(b Buffer, room int64) error {
	switch {
	case b.DType.NumPy() == "":
		return fmt.Errorf("dtype %q is not one of %v", b.DType, slices.Sorted(maps.Keys(numPyTypes)))
	case b.Count < 0:
		return fmt.Errorf("count %d is negative", b.Count)
	case int64(b.Count) > room/int64(b.DType.Size()):
		return fmt.Errorf("count %d takes the buffers past the limit of %d GiB in all", b.Count, MaxMemory>>30)
	}
	return f.checkPointers(b.Pointers, b.Size())
}

func (f *File) checkPointers(pointers []Pointer, size int) error {
	const narrowestAddress = 4
	for _, p := range pointers {
		if p.At < 0 || p.At > size-narrowestAddress {
			return fmt.Errorf("a pointer at byte %d does not fit in %d bytes", p.At, size)
		}
		if err := f.checkBufferName(p.Buffer); err != nil {
			return err
		}
	}
	return nil
}

func (f *File) checkBufferName(name string) error {
	if _, ok := f.Buffers[name]; !ok {
		return fmt.Errorf("there is no buffer %q", name)
	}
	return nil
}

func checkEach[T any](kind string, named map[string]T, check func(T) error) error {
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if err := check(named[name]); err != nil {
			return fmt.Errorf("%s %q: %w", kind, name, err)
		}
	}
	return nil
}

// checkName accepts one of the named things, or the empty name of a key that was left out.
func checkName[T any](kind, name string, named map[string]T) error {
	if _, ok := named[name]; !ok && name != "" {
		return fmt.Errorf("there is no %s %q", kind, name)
	}
	return nil
}

func (f *File) checkImage(i Image) error {
	return errors.Join(f.checkBufferName(i.Buffer), checkShape("dims", i.Dims), checkChoice("channels", i.Channels, 1, 2, 4))
}

// checkTensorMap leaves the shape to the runtime.
func (f *File) checkTensorMap(m TensorMap) error {
	return errors.Join(f.checkBufferName(m.Buffer), checkChoice("fill", m.Fill, "zero", "nan"))
}

func (f *File) checkTexture(t Texture) error {
	return errors.Join(
		f.checkImage(t.Image),
		checkChoice("filter", t.Filter, "point", "linear"),
		checkChoice("address", t.Address, "wrap", "clamp", "mirror", "border"),
		checkChoice("read", t.Read, "element", "normalized"),
	)
}

// checkChoice accepts one of choices, or the zero value of a key that was left out.
func checkChoice[T comparable](key string, value T, choices ...T) error {
	var omitted T
	if value != omitted && !slices.Contains(choices, value) {
		return fmt.Errorf("%s %#v is not one of %v", key, value, choices)
	}
	return nil
}

func checkShape(key string, shape []int) error {
	if len(shape) > 3 || slices.ContainsFunc(shape, func(n int) bool { return n < 0 || n > math.MaxInt32 }) {
		return fmt.Errorf("%s %v must be up to three sizes, each from 0 to 2^31-1", key, shape)
	}
	return nil
}

func (f *File) checkLaunch(l Launch) error {
	if l.Kernel == "" || len(l.Grid) == 0 {
		return errors.New(`"kernel" and "grid" must be given`)
	}
	for i, a := range l.Args {
		if err := f.checkArg(a); err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	return errors.Join(checkShape("grid", l.Grid), checkShape("block", l.Block), checkShape("cluster", l.Cluster))
}

func (f *File) checkArg(a Arg) error {
	kinds := len(a.values())
	for _, name := range []string{a.Buffer, a.Texture, a.Surface, a.TensorMap} {
		if name != "" {
			kinds++
		}
	}
	switch {
	case kinds != 1:
		return errors.New(`it must have exactly one of a scalar type such as "s32", "buffer", "texture", "surface", "tensor_map" and "bytes"`)
	case a.Offset != 0 && a.Buffer == "":
		return errors.New(`"offset" needs "buffer"`)
	case a.Pointers != nil && a.Bytes == nil:
		return errors.New(`"pointers" needs "bytes"`)
	case a.F32 != nil && math.IsInf(float64(float32(*a.F32)), 0) && !math.IsInf(float64(*a.F32), 0):
		return fmt.Errorf("%g is too large for f32", *a.F32)
	case a.Buffer != "":
		return f.checkBufferName(a.Buffer)
	}
	return cmp.Or(checkName("texture", a.Texture, f.Textures), checkName("surface", a.Surface, f.Surfaces),
		checkName("tensor map", a.TensorMap, f.TensorMaps), f.checkPointers(a.Pointers, len(a.Bytes)))
}
