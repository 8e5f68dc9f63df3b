package container

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
)

// emCUDA is the ELF machine of a cubin.
const emCUDA elf.Machine = 190

// elf extracts from an object file, a shared library or an executable.
func (x *extractor) elf(unit string, data []byte) error {
	f, err := elf.NewFile(bytes.NewReader(data))
	if err != nil {
		return fmt.Errorf("the ELF file is cut short or damaged: %w", err)
	}
	if f.Machine == emCUDA {
		x.machineCode = append(x.machineCode, cubinArch(f, data))
		return nil
	}
	// Relocatable device code (nvcc -rdc) has a section of its own.
	for _, name := range []string{".nv_fatbin", "__nv_relfatbin"} {
		section := f.Section(name)
		if section == nil {
			continue
		}
		// Slicing, unlike Section.Data, neither copies nor inflates.
		fatbins, _, err := cut(data, section.Offset, section.FileSize)
		if err != nil {
			return err
		}
		if err := x.fatbins(unit, fatbins); err != nil {
			return err
		}
	}
	return nil
}

// cubinArch reads the architecture from e_flags, which debug/elf does not keep.
func cubinArch(f *elf.File, data []byte) int {
	offset := 48
	if f.Class == elf.ELFCLASS32 {
		offset = 36
	}
	flags := binary.LittleEndian.Uint32(data[offset:])
	if f.ABIVersion >= 8 {
		flags >>= 8
	}
	return int(flags & 0xff)
}

const archiveMagic = "!<arch>\n"

var errArchive = errors.New("the archive is cut short or damaged")

func isArchive(data []byte) bool { return bytes.HasPrefix(data, []byte(archiveMagic)) }

// archive extracts from each member of an ar archive in the GNU format.
func (x *extractor) archive(data []byte) error {
	const headerSize = 60
	var longNames []byte
	for data = data[len(archiveMagic):]; len(data) > 0; {
		if len(data) < headerSize {
			return errArchive
		}
		name := strings.TrimSpace(string(data[:16]))
		size, sizeErr := strconv.ParseUint(strings.TrimSpace(string(data[48:58])), 10, 64)
		member, rest, err := cut(data, headerSize, size)
		if err != nil || sizeErr != nil {
			return errArchive
		}
		data = rest[min(int(size%2), len(rest)):]
		if name == "//" {
			longNames = member
			continue
		}
		name = memberName(name, longNames)
		if _, err := x.binary(name, member); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// memberName resolves "name/", or "/offset" into the table of long names. The result is never empty.
func memberName(name string, longNames []byte) string {
	const maxName = 4096
	if digits, ok := strings.CutPrefix(name, "/"); ok {
		if offset, err := strconv.Atoi(digits); err == nil && 0 <= offset && offset < len(longNames) {
			line, _, _ := bytes.Cut(longNames[offset:min(offset+maxName, len(longNames))], []byte("\n"))
			name = string(line)
		}
	}
	return path.Base(name)
}
