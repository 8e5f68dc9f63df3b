package driver

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/internal/run/launch"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// A session is a launch file made ready to run: its modules loaded, its buffers placed, its arguments built.
type session struct {
	file       *launch.File
	device     *ptx.Device
	modules    []*ptx.Module
	buffers    map[string]*buffer
	textures   map[string]ptx.Texture
	surfaces   map[string]ptx.Surface
	tensorMaps map[string]ptx.TensorMap
	calls      []call
}

type buffer struct {
	launch.Buffer
	address ptx.Ptr[byte]
	data    []byte // the device's memory
	first   []byte // its first contents, or nil if every byte is Fill
}

type call struct {
	module *ptx.Module
	index  int
	config ptx.Config
	args   []ptx.Arg
}

func newSession(file *launch.File, load Loader) (*session, error) {
	s := &session{file: file, buffers: map[string]*buffer{}}
	if err := s.load(load); err != nil {
		return nil, err
	}
	inputs, err := file.ReadArrays(file.Inputs)
	if err != nil {
		return nil, err
	}
	for _, name := range file.BufferNames() {
		s.buffers[name] = &buffer{Buffer: file.Buffers[name], first: inputs[name]}
		if err := s.place(s.buffers[name]); err != nil {
			return nil, fmt.Errorf("buffer %q: %w", name, err)
		}
	}
	if err := s.makeViews(); err != nil {
		return nil, err
	}
	for i, l := range file.Launches {
		c, err := s.prepare(l)
		if err != nil {
			return nil, fmt.Errorf("launch %d: %w", i+1, err)
		}
		s.calls = append(s.calls, c)
	}
	return s, nil
}

// load loads the modules on a device whose addresses suit them, which is known only once they are loaded.
func (s *session) load(load Loader) (err error) {
	s.device = ptx.NewDevice(ptx.Options{})
	if s.modules, err = load(s.device); err == nil && s.addressSize() == 4 {
		s.device = ptx.NewDevice(ptx.Options{Address32: true})
		s.modules, err = load(s.device)
	}
	return err
}

func (s *session) addressSize() int { return s.modules[0].AddressBits() / 8 }

// place gives b its memory.
func (s *session) place(b *buffer) (err error) {
	if err := s.checkPointers(b.Pointers, b.Size()); err != nil {
		return err
	}
	if b.Symbol == "" {
		b.address, err = ptx.Alloc[byte](s.device, b.Size())
	} else {
		b.address, err = s.variable(b.Symbol, b.Size())
	}
	if err != nil {
		return err
	}
	b.data, err = ptx.View(s.device, b.address, b.Size())
	if b.Symbol != "" && b.first == nil {
		b.first = bytes.Clone(b.data)
	}
	return err
}

// variable returns the address of a module variable that has at least size bytes.
func (s *session) variable(name string, size int) (ptx.Ptr[byte], error) {
	var found []ptx.Ptr[byte]
	for _, m := range s.modules {
		if address, n, err := ptx.Variable[byte](m, name); err == nil && n < size {
			return 0, fmt.Errorf("the variable %s has %d bytes, not %d", name, n, size)
		} else if err == nil {
			found = append(found, address)
		}
	}
	if len(found) != 1 {
		return 0, fmt.Errorf("%d modules have a variable %q, want 1", len(found), name)
	}
	return found[0], nil
}

// reset gives every buffer its first contents.
func (s *session) reset() {
	for _, name := range s.file.BufferNames() {
		b := s.buffers[name]
		if b.first != nil {
			copy(b.data, b.first)
		} else {
			fill(b.data, b.Fill)
		}
		s.storePointers(b.Pointers, b.data)
	}
}

// fill doubles what it has set, because a loop over bytes is much slower.
func fill(data []byte, value byte) {
	for n := copy(data, []byte{value}); n < len(data); {
		n += copy(data[n:], data[:n])
	}
}

func (s *session) address(buffer string, offset int64) ptx.Ptr[byte] {
	return s.buffers[buffer].address + ptx.Ptr[byte](offset)
}

func (s *session) checkPointers(pointers []launch.Pointer, size int) error {
	for _, p := range pointers {
		if p.At > size-s.addressSize() {
			return fmt.Errorf("a pointer at byte %d does not fit in %d bytes", p.At, size)
		}
	}
	return nil
}

func (s *session) storePointers(pointers []launch.Pointer, data []byte) {
	for _, p := range pointers {
		address := binary.LittleEndian.AppendUint64(nil, uint64(s.address(p.Buffer, p.Offset)))
		copy(data[p.At:], address[:s.addressSize()])
	}
}

func (s *session) prepare(l launch.Launch) (call, error) {
	c := call{config: ptx.Config{Grid: dim3(l.Grid), Block: dim3(l.Block), Cluster: dim3(l.Cluster), Shared: l.Shared, Cooperative: l.Cooperative}}
	if slices.Contains(l.Grid, 0) {
		c.config.Grid = ptx.Dim3{} // In a Dim3, only X can say that the grid is empty.
	}
	if slices.Contains(l.Block, 0) {
		return c, errors.New("invalid launch: the block has no threads")
	}
	if slices.Contains(l.Cluster, 0) {
		return c, errors.New("invalid launch: the cluster has no blocks")
	}
	for _, m := range s.modules {
		if i := slices.Index(m.Kernels(), l.Kernel); i >= 0 && c.module == nil {
			c.module, c.index = m, i
		}
	}
	if c.module == nil {
		return c, fmt.Errorf("no kernel has the PTX name %q; `ptxgo info` lists them", l.Kernel)
	}
	for i, a := range l.Args {
		arg, err := s.argument(a)
		if err != nil {
			return c, fmt.Errorf("argument %d: %w", i+1, err)
		}
		c.args = append(c.args, arg)
	}
	return c, nil
}

func dim3(sizes []int) ptx.Dim3 {
	var d [3]int
	copy(d[:], sizes)
	return ptx.Dim3{X: d[0], Y: d[1], Z: d[2]}
}

func (s *session) argument(a launch.Arg) (ptx.Arg, error) {
	switch {
	case a.Buffer != "":
		return s.address(a.Buffer, a.Offset).Arg(), nil
	case a.Texture != "":
		return ptx.Value(s.textures[a.Texture]), nil
	case a.Surface != "":
		return ptx.Value(s.surfaces[a.Surface]), nil
	case a.TensorMap != "":
		return ptx.Value(s.tensorMaps[a.TensorMap]), nil
	}
	value := a.Value()
	if err := s.checkPointers(a.Pointers, len(value)); err != nil {
		return ptx.Arg{}, err
	}
	s.storePointers(a.Pointers, value)
	return ptx.Bytes(value), nil
}
