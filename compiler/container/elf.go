package container

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"errors"
	"slices"
)

// elf.NewFile is not used, because it inflates the table of names and copies a name for each section.
// A file of a few megabytes can make either take many gigabytes.

// emCUDA is the ELF machine of a cubin.
const emCUDA = 190

var errELF = errors.New("the ELF file is cut short or damaged")

func isELF(data []byte) bool { return bytes.HasPrefix(data, []byte(elf.ELFMAG)) }

// elf extracts from an object file, a shared library or an executable.
func (x *extractor) elf(unit string, data []byte) error {
	f, err := openELF(data)
	if err != nil {
		return err
	}
	if f.Machine == emCUDA {
		x.machineCode = append(x.machineCode, f.cubinArch())
		return nil
	}
	// Relocatable device code (nvcc -rdc) has a section of its own.
	for _, name := range []string{".nv_fatbin", "__nv_relfatbin"} {
		fatbins, err := f.contents(name)
		if err != nil {
			return err
		}
		if err := x.fatbins(unit, fatbins); err != nil {
			return err
		}
	}
	return nil
}

// An elfFile shows a file of either class as a 64-bit one.
type elfFile struct {
	elf.Header64
	data  []byte
	order binary.ByteOrder
}

func openELF(data []byte) (*elfFile, error) {
	f := &elfFile{data: data, order: binary.LittleEndian}
	if copy(f.Ident[:], data); elf.Data(f.Ident[elf.EI_DATA]) == elf.ELFDATA2MSB {
		f.order = binary.BigEndian
	}
	if !f.is32() {
		return f, f.decode(0, &f.Header64)
	}
	var h elf.Header32
	err := f.decode(0, &h)
	f.Machine, f.Flags, f.Shoff, f.Shentsize, f.Shnum, f.Shstrndx = h.Machine, h.Flags, uint64(h.Shoff), h.Shentsize, h.Shnum, h.Shstrndx
	return f, err
}

func (f *elfFile) is32() bool { return elf.Class(f.Ident[elf.EI_CLASS]) == elf.ELFCLASS32 }

func (f *elfFile) decode(offset uint64, header any) error {
	if _, err := binary.Decode(f.data[min(offset, uint64(len(f.data))):], f.order, header); err != nil {
		return errELF
	}
	return nil
}

func (f *elfFile) cubinArch() int {
	if f.Ident[elf.EI_ABIVERSION] >= 8 {
		return int(f.Flags >> 8 & 0xff)
	}
	return int(f.Flags & 0xff)
}

func (f *elfFile) section(index uint64) (s elf.Section64, err error) {
	offset := f.Shoff + index*uint64(f.Shentsize)
	if !f.is32() {
		err = f.decode(offset, &s)
		return s, err
	}
	var s32 elf.Section32
	err = f.decode(offset, &s32)
	return elf.Section64{Name: s32.Name, Off: uint64(s32.Off), Size: uint64(s32.Size), Link: s32.Link}, err
}

// sections returns the headers of the sections, and the one that holds their names.
func (f *elfFile) sections() (all []elf.Section64, names elf.Section64, err error) {
	if f.Shoff == 0 {
		return nil, names, nil
	}
	// Numbers that do not fit in the file's header are in that of section 0.
	first, err := f.section(0)
	if err != nil || int(f.Shentsize) < binary.Size(elf.Section32{}) {
		return nil, names, errELF
	}
	for i := range cmp.Or(uint64(f.Shnum), first.Size) {
		s, err := f.section(i)
		if err != nil {
			return nil, names, err
		}
		all = append(all, s)
	}
	if elf.SectionIndex(f.Shstrndx) == elf.SHN_XINDEX {
		names, err = f.section(uint64(first.Link))
	} else {
		names, err = f.section(uint64(f.Shstrndx))
	}
	return all, names, err
}

// contents returns the bytes of the section of that name, or nil if there is none.
func (f *elfFile) contents(name string) ([]byte, error) {
	sections, table, err := f.sections()
	if err != nil {
		return nil, err
	}
	names, err := f.bytesOf(table)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(sections, func(s elf.Section64) bool {
		return uint64(s.Name) < uint64(len(names)) && bytes.HasPrefix(names[s.Name:], []byte(name+"\x00"))
	})
	if i < 0 {
		return nil, nil
	}
	return f.bytesOf(sections[i])
}

func (f *elfFile) bytesOf(s elf.Section64) ([]byte, error) {
	data, _, err := cut(f.data, s.Off, s.Size)
	if err != nil {
		return nil, errELF
	}
	return data, nil
}
