// Package container finds the PTX in whatever a CUDA build produced: fatbins, object files,
// shared libraries, archives, C sources and PTX text itself. It is the first stage of the compiler.
//
// Inputs are recognised by content, never by name.
package container

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/internal/text"
)

// Limits on one input.
const (
	MaxInputSize    = 1 << 30   // bytes of the input itself
	MaxDecompressed = 256 << 20 // bytes of PTX that are decompressed from it, in all
)

// A Module is one translation unit.
type Module struct {
	// Unit tells the modules of one input apart. It is the name of an archive member or of a C array,
	// or else a number that counts from 1. It is empty when the input has one module and is no archive.
	Unit string
	// Targets holds the module's PTX for each architecture, newest first and then by falling variant. It is never empty.
	Targets []Target
}

// A Target is the PTX of a module for one architecture.
type Target struct {
	// Name says where the text came from, for positions in messages: the input's name for plain PTX,
	// and otherwise a name such as "libk.a(scan.o, sm_80)".
	Name string
	// Arch is 80 for sm_80, or 0 if no fatbin says.
	Arch int
	// Variant is the letter after that number.
	Variant Variant

	unpack func() ([]byte, error)
}

// Text returns the PTX, decompressing it if need be.
func (t Target) Text() ([]byte, error) {
	data, err := t.unpack()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name, err)
	}
	return bytes.TrimRight(text.Decode(data), "\x00"), nil
}

// Extract returns the modules in data, which messages call name. It is an error if there are none.
//
// A C header may only declare an array that the .c file of the same name defines.
// Extract reads that file with readFile, unless readFile is nil.
func Extract(name string, data []byte, readFile func(name string) ([]byte, error)) ([]Module, error) {
	x := &extractor{room: MaxDecompressed}
	found, err := x.binary("", data)
	if !found {
		data = text.Decode(data)
		if isBinary(data) {
			return nil, fmt.Errorf("%s: a binary file of a kind that ptxgo does not read; give it PTX, a fatbin, an archive, or an ELF or Windows object or library", name)
		}
		if !isC(data) {
			return []Module{{Targets: []Target{{Name: name, unpack: plain(data)}}}}, nil
		}
		err = x.cFile(name, data, readFile)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(x.modules) == 0 {
		return nil, fmt.Errorf("%s: no PTX: %s", name, x.whyEmpty())
	}
	x.label(name, isArchive(data))
	return x.modules, nil
}

// An extractor collects what one input holds.
type extractor struct {
	modules     []Module
	machineCode []int    // the architectures of the cubins
	hasLTO      bool     // there is code that only nvlink can turn into PTX
	declared    []string // C arrays without a definition
	room        uint64   // bytes that may still be decompressed
}

// binary extracts from data if it is in one of the binary formats.
func (x *extractor) binary(unit string, data []byte) (recognised bool, err error) {
	unit = clip(unit)
	switch {
	case isFatbin(data):
		return true, x.fatbins(unit, data)
	case isELF(data):
		return true, x.elf(unit, data)
	case isArchive(data) && unit == "":
		return true, x.archive(data)
	case isThinArchive(data) && unit == "":
		return true, errThinArchive
	case isPE(data):
		return true, x.pe(unit, data)
	case isExtendedCOFF(data):
		return true, extendedCOFF(data)
	case isLTO(data):
		x.hasLTO = true
		return true, nil
	}
	return false, nil
}

// isLTO reports whether data is an .ltoir file, or plain LLVM bitcode.
func isLTO(data []byte) bool {
	return bytes.HasPrefix(data, []byte("\xed\x43\x4e\x7f")) || bytes.HasPrefix(data, []byte("BC\xc0\xde"))
}

// isBinary reports whether data is plainly not text. PTX that is cut from a binary may end in zeros.
func isBinary(data []byte) bool {
	start := bytes.TrimRight(data[:min(len(data), 64)], "\x00")
	return !isPTX(data) && bytes.IndexByte(start, 0) >= 0
}

// clip bounds the name of a unit, which each of its targets repeats.
func clip(name string) string {
	const longest = 255
	return name[:min(len(name), longest)]
}

func plain(data []byte) func() ([]byte, error) {
	return func() ([]byte, error) { return data, nil }
}

// label gives the modules distinct units, and the targets their names.
func (x *extractor) label(name string, keepUnits bool) {
	total, seen := map[string]int{}, map[string]int{}
	for _, m := range x.modules {
		total[m.Unit]++
	}
	for i := range x.modules {
		m := &x.modules[i]
		if seen[m.Unit]++; total[m.Unit] > 1 {
			m.Unit = strings.TrimSpace(fmt.Sprint(m.Unit, " ", seen[m.Unit]))
		} else if len(x.modules) == 1 && !keepUnits {
			m.Unit = ""
		}
		slices.SortStableFunc(m.Targets, func(a, b Target) int {
			return cmp.Or(cmp.Compare(b.Arch, a.Arch), cmp.Compare(b.Variant, a.Variant))
		})
		for j := range m.Targets {
			where := "PTX"
			if arch := m.Targets[j].Arch; arch != 0 {
				where = ArchName(arch, m.Targets[j].Variant)
			}
			if m.Unit != "" {
				where = m.Unit + ", " + where
			}
			m.Targets[j].Name = fmt.Sprintf("%s(%s)", name, where)
		}
	}
}

func (x *extractor) whyEmpty() string {
	switch {
	case x.hasLTO:
		return "it holds only NVVM IR, for link-time optimisation; compile without -dlto, or add nvcc -gencode arch=compute_80,code=compute_80"
	case len(x.machineCode) > 0:
		slices.Sort(x.machineCode)
		var names []string
		for _, arch := range slices.Compact(x.machineCode) {
			names = append(names, ArchName(arch, Baseline))
		}
		return fmt.Sprintf("it holds only machine code, for %s; embed PTX with nvcc -gencode arch=compute_%d,code=compute_%[2]d",
			strings.Join(names, ", "), slices.Max(x.machineCode))
	case len(x.declared) > 0:
		return fmt.Sprintf("it only declares %s; give the C file that defines the array", strings.Join(x.declared, ", "))
	}
	return "it holds no CUDA device code; make PTX with nvcc -ptx"
}
