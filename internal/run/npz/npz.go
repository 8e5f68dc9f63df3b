// Package npz reads and writes NumPy's .npz archives, as flat little-endian arrays.
package npz

import (
	"archive/zip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
)

const (
	magic         = "\x93NUMPY"
	maxHeaderSize = 1 << 16
)

// A Type is an element type in NumPy's notation without the byte order, such as "f4" or "u1".
type Type string

// Size returns the size of one element in bytes.
func (t Type) Size() int {
	size, _ := strconv.Atoi(strings.TrimLeft(string(t), "fiu"))
	return size
}

// An Array is a named sequence of little-endian elements.
type Array struct {
	Name string
	Type Type
	Data []byte
}

// An Archive is an open .npz file.
type Archive struct {
	path    string
	zip     *zip.ReadCloser
	members map[string]*zip.File
}

// Open opens an archive for reading.
func Open(path string) (*Archive, error) {
	r, err := zip.OpenReader(path)
	if errors.Is(err, zip.ErrFormat) {
		return nil, fmt.Errorf("%s: not an .npz archive; write it with numpy.savez", path)
	}
	if err != nil {
		return nil, err
	}
	a := &Archive{path: path, zip: r, members: map[string]*zip.File{}}
	for _, f := range r.File {
		a.members[strings.TrimSuffix(f.Name, ".npy")] = f
	}
	return a, nil
}

// Close closes the archive's file.
func (a *Archive) Close() error { return a.zip.Close() }

// Has reports whether the archive holds an array of that name.
func (a *Archive) Has(name string) bool { return a.members[name] != nil }

// Read returns the bytes of an array, which must have count elements of type t, in any shape.
// Stating both first means that a hostile archive cannot choose how much is allocated.
func (a *Archive) Read(name string, t Type, count int) ([]byte, error) {
	data, err := readMember(a.members[name], t, count)
	if err != nil {
		return nil, fmt.Errorf("%s: array %q: %w", a.path, name, err)
	}
	return data, nil
}

func readMember(member *zip.File, t Type, count int) ([]byte, error) {
	if member == nil {
		return nil, errors.New("missing")
	}
	r, err := member.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close() //nolint:errcheck // The member is only read.
	header, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	if err := checkHeader(header, t, count); err != nil {
		return nil, err
	}
	data := make([]byte, count*t.Size())
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, err
	}
	// Reading to the end makes the zip reader verify its checksum.
	if extra, err := io.CopyN(io.Discard, r, 1); extra != 0 {
		return nil, errors.New("holds more data than its shape says")
	} else if err != io.EOF {
		return nil, err
	}
	return data, nil
}

// readHeader returns the Python dictionary that opens a .npy file.
func readHeader(r io.Reader) (string, error) {
	errFormat := errors.New("not in NumPy's .npy format")
	var start [len(magic) + 2]byte
	if _, err := io.ReadFull(r, start[:]); err != nil || string(start[:len(magic)]) != magic {
		return "", errFormat
	}
	var size [4]byte
	sizeBytes := size[:]
	if major := start[len(magic)]; major == 1 {
		sizeBytes = size[:2]
	}
	_, err := io.ReadFull(r, sizeBytes)
	if err != nil || binary.LittleEndian.Uint32(size[:]) > maxHeaderSize {
		return "", errFormat
	}
	header := make([]byte, binary.LittleEndian.Uint32(size[:]))
	_, err = io.ReadFull(r, header)
	return string(header), err
}

func checkHeader(header string, want Type, count int) error {
	header = strings.NewReplacer(" ", "", `"`, "'").Replace(header)
	descr := between(header, "'descr':'", "'")
	got := Type(strings.TrimLeft(descr, "<|="))
	if got == "b1" {
		got = "u1"
	}
	if got != want {
		return fmt.Errorf("has dtype %q, want %q; convert it with astype", descr, "<"+want)
	}
	elements, longAxes := 1.0, 0 // A float cannot overflow.
	shape := between(header, "'shape':(", ")")
	for axis := range strings.FieldsFuncSeq(shape, func(r rune) bool { return r == ',' }) {
		n, err := strconv.ParseUint(strings.TrimSuffix(axis, "L"), 10, 64)
		if err != nil {
			return fmt.Errorf("has the malformed shape (%s)", shape)
		}
		elements *= float64(n)
		if n > 1 {
			longAxes++
		}
	}
	if elements != float64(count) {
		return fmt.Errorf("has %.0f elements, want %d", elements, count)
	}
	if longAxes > 1 && strings.Contains(header, "'fortran_order':True") {
		return errors.New("is in Fortran order; flatten it with ravel, in the order that the kernel expects")
	}
	return nil
}

func between(s, before, after string) string {
	_, s, _ = strings.Cut(s, before)
	s, _, _ = strings.Cut(s, after)
	return s
}

// WriteFile writes one-dimensional arrays as an uncompressed archive.
func WriteFile(path string, arrays []Array) error {
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(f, arrays), f.Close())
}

func write(w io.Writer, arrays []Array) error {
	archive := zip.NewWriter(w)
	for _, a := range arrays {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: a.Name + ".npy", Method: zip.Store})
		if err != nil {
			return err
		}
		for _, part := range [][]byte{a.header(), a.Data} {
			if _, err := member.Write(part); err != nil {
				return err
			}
		}
	}
	return archive.Close()
}

// header returns the start of a .npy file of version 1.0, padded so that the data is aligned.
func (a Array) header() []byte {
	const size = 128
	start := binary.LittleEndian.AppendUint16([]byte(magic+"\x01\x00"), uint16(size-len(magic)-4))
	dict := fmt.Sprintf("{'descr': '<%s', 'fortran_order': False, 'shape': (%d,), }", a.Type, len(a.Data)/a.Type.Size())
	return fmt.Appendf(start, "%-*s\n", size-len(start)-1, dict)
}
