// Package launch reads launch files, which tell `ptxgo run` what buffers to make and what kernels to launch.
// docs/launch-file.md describes the format.
package launch

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/internal/run/npz"
)

// Limits on a launch file.
const (
	MaxFileSize = 64 << 20 // bytes of JSON
	maxObjects  = 1 << 20  // in the JSON, where two bytes can stand for a struct of two hundred
	maxLinked   = 4096     // files
	MaxMemory   = 8 << 30  // bytes in all buffers together
)

// A File is a launch file.
type File struct {
	PTX        string               `json:"ptx"`
	Link       []string             `json:"link,omitempty"`
	Inputs     string               `json:"inputs,omitempty"`
	Buffers    map[string]Buffer    `json:"buffers,omitempty"`
	Textures   map[string]Texture   `json:"textures,omitempty"`
	Surfaces   map[string]Image     `json:"surfaces,omitempty"`
	TensorMaps map[string]TensorMap `json:"tensor_maps,omitempty"`
	Launches   []Launch             `json:"launches"`

	dir string
}

// Path resolves a path that the file gives.
func (f *File) Path(name string) string {
	// A file written on Windows may separate folders with backslashes.
	name = filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.dir, name)
}

// BufferNames returns the names of the buffers, sorted.
func (f *File) BufferNames() []string { return slices.Sorted(maps.Keys(f.Buffers)) }

// ReadArrays returns the bytes of each buffer that has an array in an .npz file. An empty name has none.
func (f *File) ReadArrays(name string) (map[string][]byte, error) {
	arrays := map[string][]byte{}
	if name == "" {
		return arrays, nil
	}
	archive, err := npz.Open(f.Path(name))
	if err != nil {
		return nil, err
	}
	defer archive.Close() //nolint:errcheck // The archive is only read.
	for _, name := range f.BufferNames() {
		if b := f.Buffers[name]; archive.Has(name) {
			if arrays[name], err = archive.Read(name, b.DType.NumPy(), b.Count); err != nil {
				return nil, err
			}
		}
	}
	return arrays, nil
}

// A DType is a buffer's element type, named as in PTX.
type DType string

var numPyTypes = map[DType]npz.Type{
	"u8": "u1", "s8": "i1", "u16": "u2", "s16": "i2", "u32": "u4", "s32": "i4", "u64": "u8", "s64": "i8",
	"f16": "f2", "bf16": "u2", "f32": "f4", "f64": "f8",
}

// NumPy returns the type that stands for t in an .npz file.
func (t DType) NumPy() npz.Type { return numPyTypes[t] }

// Size returns the size of one element in bytes.
func (t DType) Size() int { return t.NumPy().Size() }

// A Buffer is an array in global memory, or a view of a module variable.
type Buffer struct {
	DType    DType     `json:"dtype"`
	Count    int       `json:"count"`
	Fill     byte      `json:"fill,omitempty"`
	Symbol   string    `json:"symbol,omitempty"`
	Pointers []Pointer `json:"pointers,omitempty"`
}

// Size returns the buffer's size in bytes.
func (b Buffer) Size() int { return b.Count * b.DType.Size() }

// A Pointer stores the address of Buffer, plus Offset bytes, at byte At of a buffer or an argument.
type Pointer struct {
	At     int    `json:"at"`
	Buffer string `json:"buffer"`
	Offset int64  `json:"offset,omitempty"`
}

// An Image is texels in a buffer: a surface, or part of a texture.
type Image struct {
	Buffer    string `json:"buffer"`
	Dims      []int  `json:"dims,omitempty"`
	Channels  int    `json:"channels,omitempty"`
	Reference string `json:"reference,omitempty"` // the .texref or .surfref to bind it to
}

// A TensorMap is a tiled tensor map of a buffer.
type TensorMap struct {
	Buffer  string `json:"buffer"`
	Dims    []int  `json:"dims"`
	Strides []int  `json:"strides,omitempty"`
	Box     []int  `json:"box"`
	Steps   []int  `json:"steps,omitempty"`
	Swizzle int    `json:"swizzle,omitempty"`
	Fill    string `json:"fill,omitempty"`
}

// A Texture is a texture object that reads a buffer.
type Texture struct {
	Image
	Filter     string `json:"filter,omitempty"`
	Address    string `json:"address,omitempty"`
	Normalized bool   `json:"normalized,omitempty"`
	Read       string `json:"read,omitempty"`
}

// A Launch runs one kernel. Grid, Block and Cluster have up to three entries.
type Launch struct {
	Kernel      string `json:"kernel"`
	Grid        []int  `json:"grid"`
	Block       []int  `json:"block,omitempty"`
	Cluster     []int  `json:"cluster,omitempty"`
	Shared      int    `json:"shared,omitempty"`
	Cooperative bool   `json:"cooperative,omitempty"`
	Args        []Arg  `json:"args"`
}

// An Arg is a kernel argument: one scalar, the address of a buffer, a texture, a surface, a tensor map, or the bytes of an aggregate.
type Arg struct {
	U8  *uint8  `json:"u8,omitempty"`
	S8  *int8   `json:"s8,omitempty"`
	U16 *uint16 `json:"u16,omitempty"`
	S16 *int16  `json:"s16,omitempty"`
	U32 *uint32 `json:"u32,omitempty"`
	S32 *int32  `json:"s32,omitempty"`
	U64 *uint64 `json:"u64,omitempty"`
	S64 *int64  `json:"s64,omitempty"`
	F32 *Float  `json:"f32,omitempty"`
	F64 *Float  `json:"f64,omitempty"`

	Buffer string `json:"buffer,omitempty"`
	Offset int64  `json:"offset,omitempty"`

	Texture   string `json:"texture,omitempty"`
	Surface   string `json:"surface,omitempty"`
	TensorMap string `json:"tensor_map,omitempty"`

	Bytes    Hex       `json:"bytes,omitempty"`
	Pointers []Pointer `json:"pointers,omitempty"`
}

// Value returns the little-endian bytes of a scalar or an aggregate, and nil for any other argument.
func (a Arg) Value() []byte {
	if values := a.values(); len(values) > 0 {
		return values[0]
	}
	return nil
}

// values returns every value that a gives. A valid argument gives one at most.
func (a Arg) values() [][]byte {
	values := [][]byte{
		integer(a.U8, 1), integer(a.S8, 1), integer(a.U16, 2), integer(a.S16, 2),
		integer(a.U32, 4), integer(a.S32, 4), integer(a.U64, 8), integer(a.S64, 8),
		slices.Clone(a.Bytes),
	}
	if a.F32 != nil {
		values = append(values, binary.LittleEndian.AppendUint32(nil, math.Float32bits(float32(*a.F32))))
	}
	if a.F64 != nil {
		values = append(values, binary.LittleEndian.AppendUint64(nil, math.Float64bits(float64(*a.F64))))
	}
	return slices.DeleteFunc(values, func(v []byte) bool { return v == nil })
}

func integer[T uint8 | int8 | uint16 | int16 | uint32 | int32 | uint64 | int64](v *T, size int) []byte {
	if v == nil {
		return nil
	}
	return binary.LittleEndian.AppendUint64(nil, uint64(*v))[:size]
}

// A Float is a JSON number, or a string such as "inf" or "nan" for what JSON cannot spell.
type Float float64

// UnmarshalJSON implements [encoding/json.Unmarshaler].
func (f *Float) UnmarshalJSON(data []byte) error {
	v, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	if err != nil {
		return fmt.Errorf("%s is not a floating-point number", data)
	}
	*f = Float(v)
	return nil
}

// Hex is bytes, written as a string of hexadecimal digits.
type Hex []byte

// MarshalText implements [encoding.TextMarshaler].
func (h Hex) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, h), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. Spaces between digits are skipped.
func (h *Hex) UnmarshalText(text []byte) (err error) {
	*h, err = hex.DecodeString(strings.ReplaceAll(string(text), " ", ""))
	return err
}
