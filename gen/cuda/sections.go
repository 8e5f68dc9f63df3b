package cuda

// PTX carries DWARF as the directives of an assembler:
//
//	.section .debug_info
//	{
//	.b32 1065
//	.b8 2,0
//	.b32 .debug_abbrev
//	}

import (
	"bytes"
	"debug/dwarf"
	"encoding/binary"
	"errors"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

var (
	sectionPattern = regexp.MustCompile(`(?m)^[ \t]*\.section\s+\.debug_(abbrev|info)\s*\{`)
	dataSizes      = map[string]int{".b8": 1, ".b16": 2, ".b32": 4, ".b64": 8}
)

// debugInfo returns the DWARF in ptx. For this target, compilers write one unit with its strings in place.
func debugInfo(ptx []byte) (*dwarf.Data, error) {
	sections := map[string][]byte{}
	for _, at := range sectionPattern.FindAllSubmatchIndex(ptx, -1) {
		name := string(ptx[at[2]:at[3]])
		sections[name] = assemble(sections[name], ptx[at[1]:])
	}
	if len(sections["info"]) == 0 {
		return nil, errors.New("there is none")
	}
	return dwarf.New(sections["abbrev"], nil, nil, sections["info"], nil, nil, nil, nil)
}

// assemble appends the data in text, up to a closing brace. A label is taken as zero: they stand only
// for addresses, which are not needed, and for the starts of other sections.
func assemble(data, text []byte) []byte {
	for line := range bytes.Lines(text) {
		line, _, _ = bytes.Cut(line, []byte("//"))
		line, _, closed := bytes.Cut(line, []byte("}"))
		if words := strings.Fields(string(line)); len(words) > 1 && dataSizes[words[0]] > 0 {
			for value := range strings.SplitSeq(strings.Join(words[1:], ""), ",") {
				data = binary.LittleEndian.AppendUint64(data, number(value))[:len(data)+dataSizes[words[0]]]
			}
		}
		if closed {
			break
		}
	}
	return data
}

func number(text string) uint64 {
	digits, negative := strings.CutPrefix(text, "-")
	n, _ := strconv.ParseUint(digits, 0, 64)
	if negative {
		return -n
	}
	return n
}

// filePattern matches .file 1 "path", and .file 1 "folder" "name".
var filePattern = regexp.MustCompile(`(?m)^([ \t]*\.file\s+(\d+)\s+)(?:"((?:[^"\\\n]|\\.)*)"\s+)?"((?:[^"\\\n]|\\.)*)".*$`)

// fileDirective returns the number and the path in a match of filePattern.
func fileDirective(match [][]byte) (int64, string) {
	folder, path := unescape(match[3]), unescape(match[4])
	if !filepath.IsAbs(path) {
		path = filepath.Join(folder, path)
	}
	return int64(number(string(match[2]))), absolute(path)
}

func unescape(text []byte) string {
	if s, err := strconv.Unquote(`"` + string(text) + `"`); err == nil {
		return s
	}
	return string(text)
}
