package ptx_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// reading is a texture instruction, without the texture.
type reading func(t *abi.Thread, handle uint64) (r, g, b, a uint32)

func sampleAt(at ...float32) reading {
	p := append(at, 0, 0)
	return func(t *abi.Thread, handle uint64) (r, g, b, a uint32) {
		return t.TextureSample(line, handle, uint32(len(at)), p[0], p[1], p[2], 0, 0)
	}
}

// readTexel returns the first channel that a kernel reads, as a float.
func readTexel(t testing.TB, d *ptx.Device, texture ptx.Texture, read reading) (value float32, err error) {
	t.Helper()
	k := abi.Kernel{Run: func(t *abi.Thread) {
		r, _, _, _ := read(t, param(t, 0))
		value = math.Float32frombits(r)
	}}
	err = launchOn(t, d, k, grid(1, 1), texture)
	return value, err
}

func newTexture[T ptx.Channel](t testing.TB, d *ptx.Device, elements []T, options ptx.TextureOptions) ptx.Texture {
	t.Helper()
	texture, err := ptx.NewTexture(d, elements, options)
	check(t, err)
	return texture
}

func TestTextureReads(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{})
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	row := func(mode ptx.AddressMode, linear, normalized bool) ptx.Texture {
		return newTexture(t, d, []float32{10, 20, 30, 40}, ptx.TextureOptions{Address: [3]ptx.AddressMode{mode}, Linear: linear, Normalized: normalized})
	}
	for name, test := range map[string]struct {
		texture ptx.Texture
		read    reading
		want    float32
	}{
		"clamp":                 {row(ptx.Clamp, false, false), sampleAt(inf), 40},
		"clamp, normalized":     {row(ptx.Clamp, true, true), sampleAt(-1e30), 10},
		"border":                {row(ptx.Border, true, false), sampleAt(0.25), 7.5},
		"far beyond the border": {row(ptx.Border, true, true), sampleAt(3e38), 0},
		"wrap":                  {row(ptx.Wrap, true, true), sampleAt(-3), 25},
		"wrap, far":             {row(ptx.Wrap, false, true), sampleAt(-inf), 10},
		"wrap in texels":        {row(ptx.Wrap, false, false), sampleAt(5), 40},
		"mirror":                {row(ptx.Mirror, false, true), sampleAt(1.3), 30},
		"NaN":                   {row(ptx.Border, false, false), sampleAt(nan), 10},
		"a rounded fraction":    {row(ptx.Clamp, true, false), sampleAt(0.5 + 0.6/256), 10 + 10.0/256},
		"more axes than it has": {row(ptx.Clamp, true, false), sampleAt(1.5, 7, -7), 20},
		"beside an infinity":    {newTexture(t, d, []float32{1, inf}, ptx.TextureOptions{Linear: true}), sampleAt(0.5), 1},
		"no texels":             {newTexture[float32](t, d, nil, ptx.TextureOptions{Normalized: true}), sampleAt(0.5), 0},
		"the least fraction":    {newTexture(t, d, []int8{-128}, ptx.TextureOptions{Fractions: true}), sampleAt(0), -1},
		"half":                  {newTexture(t, d, []ptx.Float16{ptx.ToFloat16(1.5)}, ptx.TextureOptions{}), sampleAt(0), 1.5},
		"pitch": {
			newTexture(t, d, []float32{1, 2, nan, 3, 4}, ptx.TextureOptions{Size: ptx.Dim3{X: 2, Y: 2}, Pitch: 3, Linear: true}),
			sampleAt(1, 1), 2.5,
		},
	} {
		if got, err := readTexel(t, d, test.texture, test.read); got != test.want || err != nil {
			t.Errorf("%s: got %v and error %v, want %v", name, got, err, test.want)
		}
	}
}

func TestInvalidTextures(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{})
	const huge = 1 << 30
	for want, options := range map[string]ptx.TextureOptions{
		"not 3":                  {Channels: 3},
		"its size is (0, 2, 1)":  {Size: ptx.Dim3{Y: 2}},
		"its size is (2, -1, 1)": {Size: ptx.Dim3{X: 2, Y: -1}},
		"its pitch is 3":         {Size: ptx.Dim3{X: 2, Y: 2}, Channels: 2, Pitch: 3},
		"its pitch is -8":        {Pitch: -8},
		"(13, 1, 1) texels":      {Size: ptx.Dim3{X: 13}},
		"rows of 11 elements":    {Size: ptx.Dim3{X: 2, Y: 2}, Pitch: 11},
		"1073741824) texels":     {Size: ptx.Dim3{X: 4, Y: huge, Z: huge}, Pitch: huge},
		"no address mode 4":      {Address: [3]ptx.AddressMode{2: 4}},
		"filtering needs floats": {Linear: true},
		"32-bit integers":        {Fractions: true},
	} {
		if _, err := ptx.NewTexture(d, make([]int32, 12), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want an error that says %q", options, err, want)
		}
	}
	if _, err := ptx.NewTexture(d, make([]ptx.BFloat16, 1), ptx.TextureOptions{}); err == nil {
		t.Error("a texture of BFloat16 was accepted")
	}
}

func TestTextureHandlesAreChecked(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{})
	texture := newTexture(t, d, []float32{1}, ptx.TextureOptions{})
	buffer, err := ptx.Alloc[float32](d, 1)
	check(t, err)
	for _, handle := range []ptx.Texture{0, texture + 1, ptx.Texture(buffer)} {
		_, err := readTexel(t, d, handle, sampleAt(0))
		wantFault(t, err, ptx.ErrOutOfBounds)
	}
	wantFault(t, launchOn(t, d, poke, grid(1, 1), texture, 0), ptx.ErrOutOfBounds)
	if ptx.Free(d, ptx.Ptr[byte](texture)) == nil || ptx.FreeTexture(d, ptx.Texture(buffer)) == nil {
		t.Error("a texture was freed as a buffer, or a buffer as a texture")
	}

	check(t, ptx.FreeTexture(d, texture))
	_, err = readTexel(t, d, texture, sampleAt(0))
	wantFault(t, err, ptx.ErrUseAfterFree)
	if err := ptx.FreeTexture(d, texture); !errors.Is(err, ptx.ErrUseAfterFree) {
		t.Errorf("freeing twice: got %v, want a use after free", err)
	}
}

func BenchmarkTexture(b *testing.B) {
	const side = 256
	for name, linear := range map[string]bool{"point": false, "linear": true} {
		b.Run(name, func(b *testing.B) {
			d := ptx.NewDevice(ptx.Options{})
			texture := newTexture(b, d, make([]float32, side*side), ptx.TextureOptions{Size: ptx.Dim3{X: side, Y: side}, Linear: linear})
			k := abi.Kernel{Run: func(t *abi.Thread) {
				for i := range b.N {
					t.TextureSample(line, uint64(texture), 2, float32(i%side)+0.3, float32(i/side%side)+0.3, 0, 0, 0)
				}
			}}
			check(b, launchOn(b, d, k, grid(1, 1)))
		})
	}
}
