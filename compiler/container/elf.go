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
	for _, name := range fatbinSections {
		if section := f.Section(name); section != nil {
			if err := x.section(unit, data, section.Offset, section.FileSize); err != nil {
				return err
			}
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
