package simt

import "github.com/ptxgo/ptxgo/runtime/internal/texture"

// This file holds tex, tld4 and txq. Each method faults if its handle is not a texture's.
// Texels come back as the bits of four channels. Offsets are as in [texture.Point].

func (t *Thread) texture(line int, handle uint64) *texture.Texture {
	view := &t.runner.launch.Memory
	found := view.Texture(handle, &t.runner.buffers)
	if found == nil {
		t.raise(line, view.Space.ExplainTexture(handle))
	}
	return found
}

func channels(texel texture.Texel) (r, g, b, a uint32) { return texel.R, texel.G, texel.B, texel.A }

// TextureFetch is tex with integer coordinates. Outside the texture it gives zeros, or with clamped the nearest texel.
func (t *Thread) TextureFetch(line int, handle uint64, x, y, z uint32, clamped bool) (r, g, b, a uint32) {
	from := t.texture(line, handle)
	if clamped {
		return channels(from.FetchNearest(int(int32(x)), int(int32(y)), int(int32(z))))
	}
	return channels(from.Fetch(int(x), int(y), int(z)))
}

// TextureSample is tex with coordinates on one to three axes. The layer is an index along the next axis.
func (t *Thread) TextureSample(line int, handle uint64, axes uint32, x, y, z float32, layer, offsets uint32) (r, g, b, a uint32) {
	return channels(t.texture(line, handle).Sample(&texture.Point{Axes: int(axes), X: x, Y: y, Z: z, Layer: layer, Offsets: offsets}))
}

// TextureGather is tld4.
func (t *Thread) TextureGather(line int, handle uint64, channel uint32, x, y float32, layer, offsets uint32) (r, g, b, a uint32) {
	return channels(t.texture(line, handle).Gather(&texture.Point{Axes: 2, X: x, Y: y, Layer: layer, Offsets: offsets}, channel))
}

// TextureSampleCube is tex.cube and tex.acube.
func (t *Thread) TextureSampleCube(line int, handle uint64, x, y, z float32, cube uint32) (r, g, b, a uint32) {
	faces, p := t.texture(line, handle).OnCube(x, y, z, cube)
	return channels(faces.Sample(&p))
}

// TextureGatherCube is tld4.cube and tld4.acube.
func (t *Thread) TextureGatherCube(line int, handle uint64, channel uint32, x, y, z float32, cube uint32) (r, g, b, a uint32) {
	faces, p := t.texture(line, handle).OnCube(x, y, z, cube)
	return channels(faces.Gather(&p, channel))
}

// TextureSize is txq for a texture's size in texels.
func (t *Thread) TextureSize(line int, handle uint64) (width, height, depth uint32) {
	of := t.texture(line, handle)
	if !of.Flat {
		depth = uint32(of.Size[2])
	}
	return uint32(of.Size[0]), uint32(of.Size[1]), depth
}

// modeNumbers holds PTX's number for each address mode.
var modeNumbers = [...]uint32{texture.Wrap: 0, texture.Mirror: 1, texture.Clamp: 3, texture.Border: 4}

// TextureModes is txq for .normalized_coords, .filter_mode and .addr_mode_0 to 2.
func (t *Thread) TextureModes(line int, handle uint64) (normalized, linear, x, y, z uint32) {
	of := t.texture(line, handle)
	return uint32(count(of.Normalized)), uint32(count(of.Linear)), modeNumbers[of.Address[0]], modeNumbers[of.Address[1]], modeNumbers[of.Address[2]]
}
