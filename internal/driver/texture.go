package driver

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/ptxgo/ptxgo/internal/launch"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

var addressModes = map[string]ptx.AddressMode{"wrap": ptx.Wrap, "mirror": ptx.Mirror, "border": ptx.Border}

// textureMakers holds, for each type that a texture can have, the function that makes one over a buffer's memory.
var textureMakers = map[launch.DType]func(*ptx.Device, []byte, ptx.TextureOptions) (ptx.Texture, error){
	"u8": textureOf[uint8], "s8": textureOf[int8], "u16": textureOf[uint16], "s16": textureOf[int16],
	"u32": textureOf[uint32], "s32": textureOf[int32], "f16": textureOf[ptx.Float16], "f32": textureOf[float32],
}

func textureOf[T ptx.Channel](d *ptx.Device, data []byte, options ptx.TextureOptions) (ptx.Texture, error) {
	var element T
	elements := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(element)))
	return ptx.NewTexture(d, elements, options)
}

// texture makes a texture over a buffer that has been placed.
func (s *session) texture(t launch.Texture) (ptx.Texture, error) {
	b, mode := s.buffers[t.Buffer], addressModes[t.Address]
	switch {
	case textureMakers[b.DType] == nil:
		return 0, fmt.Errorf("a texture cannot hold %s", b.DType)
	case slices.Contains(t.Dims, 0):
		return 0, fmt.Errorf("dims %v has no texels", t.Dims)
	}
	return textureMakers[b.DType](s.device, b.data, ptx.TextureOptions{
		Size: dim3(t.Dims), Channels: t.Channels, Address: [3]ptx.AddressMode{mode, mode, mode},
		Linear: t.Filter == "linear", Normalized: t.Normalized, Fractions: t.Read == "normalized",
	})
}
