package container

import (
	"debug/elf"
	"debug/pe"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// This file builds the smallest input of each format.

const tinyPTX = ".version 8.0 // 8.0 8.0 8.0 8.0 8.0 8.0 8.0 8.0 8.0 8.0 8.0 8.0\n"

func tinyInputs() map[string][]byte {
	one := fatbin(plainEntry(80))
	var quads strings.Builder
	for word := range slices.Chunk(one, 8) {
		fmt.Fprintf(&quads, `".quad %#x\n"`, binary.LittleEndian.Uint64(word))
	}
	return map[string][]byte{
		"text":        []byte("\ufeff" + tinyPTX + "\x00"),
		"UTF-16":      []byte("\xff\xfe" + strings.Join(strings.Split(tinyPTX, ""), "\x00") + "\x00"),
		"fatbins":     slices.Concat(fatbin(cubin(90), plainEntry(75), plainEntry(80)), make([]byte, 8), one),
		"lz4":         fatbin(lz4Entry()),
		"zstd":        fatbin(zstdEntry()),
		"ELF64":       object64(one),
		"ELF32":       object32(one),
		"archive":     slices.Concat([]byte(archiveMagic), member("//", []byte("lib/a.o/\n")), member("/0", one), member("b.o/", object32(one))),
		"BSD archive": slices.Concat([]byte(archiveMagic), member("#1/12", []byte("__.SYMDEF\x00\x00\x00")), member("#1/8", append([]byte("a b.o\x00\x00\x00"), object64(one)...))),
		"COFF":        coff(nil, "/4", one),
		"DLL":         dll(one),
		"COFF library": slices.Concat([]byte(archiveMagic), member("/", coff(nil, "", nil)[:20]), member("//", []byte("x64\\a.obj\x00")),
			member("/0", coff(nil, "/4", one)), member("k.dll/", []byte("\x00\x00\xff\xff\x00\x00\x64\x86"))),
		"C array":    cArray("image", fatbin(lz4Entry())),
		"C string":   fmt.Appendf(nil, "extern int a[3]; const char *ptx = %q;", tinyPTX),
		"C assembly": fmt.Appendf(nil, "asm(%s);", &quads),
	}
}

func encode[T any](header T) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, header)
	return data
}

func fatbin(entries ...[]byte) []byte {
	body := slices.Concat(entries...)
	return slices.Concat([]byte(fatbinMagic+"\x01\x00\x10\x00"), encode(uint64(len(body))), body)
}

func entry(h entryHeader, payload []byte) []byte {
	h.HeaderSize, h.CompressedSize = uint32(binary.Size(h)), uint32(len(payload))
	h.PayloadSize += uint64(len(payload))
	return append(encode(h), payload...)
}

func cubin(arch uint32) []byte { return entry(entryHeader{Kind: kindCubin, Arch: arch}, nil) }

func plainEntry(arch uint32) []byte {
	return entry(entryHeader{Kind: kindPTX, Arch: arch}, []byte(tinyPTX))
}

func lz4Entry() []byte {
	packed := make([]byte, lz4.CompressBlockBound(len(tinyPTX)))
	n, _ := lz4.CompressBlock([]byte(tinyPTX), packed, nil)
	return entry(entryHeader{Kind: kindPTX, Flags: flagLZ4, UnpackedSize: uint64(len(tinyPTX))}, packed[:n])
}

func zstdEntry() []byte {
	encoder, _ := zstd.NewWriter(nil)
	return entry(entryHeader{Kind: kindPTX, Flags: flagZstd, UnpackedSize: uint64(len(tinyPTX))}, encoder.EncodeAll([]byte(tinyPTX), nil))
}

func elfIdent(class elf.Class) [elf.EI_NIDENT]byte {
	return [elf.EI_NIDENT]byte{0x7f, 'E', 'L', 'F', byte(class), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)}
}

const sectionNames = "\x00.nv_fatbin\x00"

func object64(fatbins []byte) []byte {
	const start = 64
	table := elf.Section64{Type: uint32(elf.SHT_STRTAB), Off: start, Size: uint64(len(sectionNames))}
	code := elf.Section64{Name: 1, Off: start + table.Size, Size: uint64(len(fatbins))}
	header := elf.Header64{Ident: elfIdent(elf.ELFCLASS64), Version: 1, Shoff: code.Off + code.Size, Shentsize: 64, Shnum: 2, Shstrndx: 1}
	return slices.Concat(encode(header), []byte(sectionNames), fatbins, encode(code), encode(table))
}

func object32(fatbins []byte) []byte {
	const start = 52
	table := elf.Section32{Type: uint32(elf.SHT_STRTAB), Off: start, Size: uint32(len(sectionNames))}
	code := elf.Section32{Name: 1, Off: start + table.Size, Size: uint32(len(fatbins))}
	header := elf.Header32{Ident: elfIdent(elf.ELFCLASS32), Version: 1, Shoff: code.Off + code.Size, Shentsize: 40, Shnum: 2, Shstrndx: 1}
	return slices.Concat(encode(header), []byte(sectionNames), fatbins, encode(code), encode(table))
}

// coff lays out a header, one section and a table of strings. A DLL has a stub before those, and an optional header.
func coff(stub []byte, name string, fatbins []byte) []byte {
	var optional []byte
	if stub != nil {
		optional = encode(pe.OptionalHeader64{Magic: 0x20b, NumberOfRvaAndSizes: 16})
	}
	header := pe.FileHeader{Machine: pe.IMAGE_FILE_MACHINE_AMD64, NumberOfSections: 1, SizeOfOptionalHeader: uint16(len(optional))}
	section := pe.SectionHeader32{VirtualSize: uint32(len(fatbins)), SizeOfRawData: uint32(len(fatbins))}
	section.PointerToRawData = uint32(len(stub) + binary.Size(header) + len(optional) + binary.Size(section))
	header.PointerToSymbolTable = section.PointerToRawData + section.SizeOfRawData
	copy(section.Name[:], name)
	const names = ".nv_fatbin\x00"
	return slices.Concat(stub, encode(header), optional, encode(section), fatbins, encode(uint32(4+len(names))), []byte(names))
}

func dll(fatbins []byte) []byte {
	return coff(slices.Concat([]byte("MZ"), make([]byte, 58), encode(uint32(64)), []byte("PE\x00\x00")), ".nv_fatb", fatbins)
}

func member(name string, data []byte) []byte {
	return fmt.Appendf(nil, "%-48s%-10d`\n%s%s", name, len(data), data, "\n"[:len(data)%2])
}

func cArray(name string, data []byte) []byte {
	return fmt.Appendf(nil, "unsigned char %s[] = {%s};", name, strings.ReplaceAll(strings.Trim(fmt.Sprintf("%d", data), "[]"), " ", ","))
}
