package container

import (
	"bytes"
	"debug/pe"
	"encoding/binary"
	"errors"
	"fmt"
)

// isPE reports whether data starts as a Windows DLL, executable or object file does. An object has no magic
// number but its machine, and no optional header.
func isPE(data []byte) bool {
	var h pe.FileHeader
	if _, err := binary.Decode(data, binary.LittleEndian, &h); err != nil {
		return false
	}
	switch h.Machine {
	case pe.IMAGE_FILE_MACHINE_AMD64, pe.IMAGE_FILE_MACHINE_I386, pe.IMAGE_FILE_MACHINE_ARM64:
		return h.SizeOfOptionalHeader == 0
	}
	return bytes.HasPrefix(data, []byte("MZ"))
}

// isExtendedCOFF reports whether data is one of the kinds of Windows object that debug/pe does not read.
// Version 0 has the same start, and is an entry of an import library.
func isExtendedCOFF(data []byte) bool {
	return len(data) > 6 && bytes.HasPrefix(data, []byte("\x00\x00\xff\xff")) && data[4] != 0
}

// extendedCOFF refuses such an object if it may hold device code.
func extendedCOFF(data []byte) error {
	if !bytes.Contains(data, []byte(fatbinMagic)) {
		return nil
	}
	return errors.New("a Windows object built with /bigobj or /GL cannot be read; give the DLL or executable that it is linked into")
}

// pe extracts from a Windows object file, DLL or executable.
func (x *extractor) pe(unit string, data []byte) error {
	f, err := pe.NewFile(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("the Windows object or library is cut short or damaged: %w", err)
	}
	left := uint64(len(data)) // Sections that overlap must not multiply the work.
	for _, section := range f.Sections {
		if !isFatbinSection(section.Name) {
			continue
		}
		size := uint64(section.Size)
		if f.OptionalHeader != nil { // An image pads its sections.
			size = min(size, uint64(section.VirtualSize))
		}
		if size > left {
			return errCutShort
		}
		left -= size
		if err := x.section(unit, data, uint64(section.Offset), size); err != nil {
			return err
		}
	}
	return nil
}

// isFatbinSection allows for the linker, which cuts the name of a section to eight bytes.
func isFatbinSection(name string) bool {
	for _, full := range fatbinSections {
		if name == full || name == full[:8] {
			return true
		}
	}
	return false
}
