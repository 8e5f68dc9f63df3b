package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// NVIDIA does not specify the fatbin format. This layout is the one that nvcc's output shows.

const fatbinMagic = "\x50\xed\x55\xba"

// A fatbinHeader is followed by entries with nothing between them.
type fatbinHeader struct {
	_           [6]byte // magic and version
	HeaderSize  uint16
	EntriesSize uint64
}

// An entryHeader is followed by a name and options up to HeaderSize, and then by the payload.
type entryHeader struct {
	Kind           uint16
	_              uint16
	HeaderSize     uint32
	PayloadSize    uint64 // with padding
	CompressedSize uint32 // without padding
	_              [8]byte
	Arch           uint32
	_              [8]byte
	Flags          uint64
	_              [8]byte
	UnpackedSize   uint64
}

const (
	kindPTX   = 1
	kindCubin = 2
	kindLTO   = 8

	flagLZ4  = 0x2000
	flagZstd = 0x8000

	flagSpecific = 0x100000
	flagFamily   = 0x200000
)

func (h entryHeader) variant() Variant {
	switch {
	case h.Flags&flagSpecific != 0:
		return Specific
	case h.Flags&flagFamily != 0:
		return Family
	}
	return Baseline
}

var errCutShort = errors.New("the fatbin is cut short or damaged")

func isFatbin(data []byte) bool { return bytes.HasPrefix(data, []byte(fatbinMagic)) }

// fatbinSections are where an object file keeps its fatbins. Relocatable device code (nvcc -rdc) has the second.
var fatbinSections = []string{".nv_fatbin", "__nv_relfatbin"}

// section extracts from part of an object file. Slicing, unlike a Section's Data, neither copies nor inflates.
func (x *extractor) section(unit string, file []byte, offset, size uint64) error {
	fatbins, _, err := cut(file, offset, size)
	if err != nil {
		return err
	}
	return x.fatbins(unit, fatbins)
}

// fatbins extracts from fatbins that lie end to end, with any zero padding that a linker put between them.
func (x *extractor) fatbins(unit string, data []byte) error {
	for data = skipZeros(data); len(data) > 0; data = skipZeros(data) {
		var h fatbinHeader
		size, err := binary.Decode(data, binary.LittleEndian, &h)
		if err != nil || !isFatbin(data) || int(h.HeaderSize) < size {
			return errCutShort
		}
		var entries []byte
		if entries, data, err = cut(data, uint64(h.HeaderSize), h.EntriesSize); err != nil {
			return err
		}
		if err := x.entries(unit, entries); err != nil {
			return err
		}
	}
	return nil
}

func skipZeros(data []byte) []byte { return bytes.TrimLeft(data, "\x00") }

// cut returns the size bytes that follow a header, and the rest.
func cut(data []byte, header, size uint64) (body, rest []byte, err error) {
	if n := uint64(len(data)); header > n || size > n-header {
		return nil, nil, errCutShort
	}
	return data[header : header+size], data[header+size:], nil
}

func (x *extractor) entries(unit string, data []byte) error {
	module := Module{Unit: unit}
	for len(data) > 0 {
		var h entryHeader
		size, err := binary.Decode(data, binary.LittleEndian, &h)
		if err != nil || h.HeaderSize < uint32(size) {
			return errCutShort
		}
		var payload []byte
		if payload, data, err = cut(data, uint64(h.HeaderSize), h.PayloadSize); err != nil {
			return err
		}
		switch h.Kind {
		case kindPTX:
			unpack := func() ([]byte, error) { return x.unpack(h, payload) }
			module.Targets = append(module.Targets, Target{Arch: int(h.Arch), Variant: h.variant(), unpack: unpack})
		case kindCubin:
			x.machineCode = append(x.machineCode, int(h.Arch))
		case kindLTO:
			x.hasLTO = true
		}
	}
	if len(module.Targets) > 0 {
		x.modules = append(x.modules, module)
	}
	return nil
}

func (x *extractor) unpack(h entryHeader, payload []byte) ([]byte, error) {
	if h.Flags&(flagLZ4|flagZstd) == 0 {
		return payload, nil
	}
	if h.UnpackedSize > x.room {
		return nil, fmt.Errorf("the decompressed PTX passes the limit of %d MiB", MaxDecompressed>>20)
	}
	x.room -= h.UnpackedSize
	packed, _, err := cut(payload, 0, uint64(h.CompressedSize))
	if err != nil {
		return nil, err
	}
	decompress := decompressZstd
	if h.Flags&flagLZ4 != 0 {
		decompress = lz4.UncompressBlock
	}
	text := make([]byte, h.UnpackedSize)
	if n, err := decompress(packed, text); err != nil {
		return nil, fmt.Errorf("%w: %v", errCutShort, err)
	} else if n != len(text) {
		return nil, errCutShort
	}
	return text, nil
}

func decompressZstd(src, dst []byte) (int, error) {
	d, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
	if err != nil {
		return 0, err
	}
	defer d.Close()
	out, err := d.DecodeAll(src, dst[:0])
	return copy(dst, out), err
}
