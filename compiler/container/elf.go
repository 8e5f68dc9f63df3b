package container

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
)

// emCUDA is the ELF machine of a cubin.
const emCUDA elf.Machine = 190

func isELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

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
