package texture

// cubeFaces is how many layers make a cube map. They face +x, -x, +y, -y, +z and -z.
const cubeFaces = 6

// OnCube returns t as it is read for a cube map, and the point at which a direction meets the cube of the given index.
// A blend stays on one face, at whose edges the address modes apply.
func (t *Texture) OnCube(x, y, z float32, cube uint32) (Texture, Point) {
	faces := *t
	faces.Normalized = true
	face, u, v := project(x, y, z)
	cube = min(cube, uint32(max(t.Size[2]/cubeFaces-1, 0)))
	return faces, Point{Axes: 2, X: (u + 1) / 2, Y: (v + 1) / 2, Layer: cube*cubeFaces + face}
}

// project returns the face that a direction points at, and coordinates on it from -1 to 1.
func project(x, y, z float32) (face uint32, u, v float32) {
	var major float32
	switch {
	case abs(x) > abs(y) && abs(x) > abs(z):
		face, major, u, v = 0, x, -z/x, -y/abs(x)
	case abs(y) > abs(z):
		face, major, u, v = 2, y, x/abs(y), z/y
	default:
		face, major, u, v = 4, z, x/z, -y/abs(z)
	}
	if major < 0 {
		face++
	}
	return face, u, v
}

func abs(x float32) float32 { return max(x, -x) }
