package container

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"strconv"
	"strings"
)

const archiveMagic = "!<arch>\n"

var (
	errArchive     = errors.New("the archive is cut short or damaged")
	errThinArchive = errors.New("a thin archive holds only the names of its members; give ptxgo those files, which ar t lists")
)

func isThinArchive(data []byte) bool { return bytes.HasPrefix(data, []byte("!<thin>\n")) }

func isArchive(data []byte) bool { return bytes.HasPrefix(data, []byte(archiveMagic)) }

// archive extracts from each member of an ar archive in the GNU, BSD or Windows format.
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
		switch digits, isBSD := strings.CutPrefix(name, "#1/"); {
		case name == "//":
			longNames = member
			continue
		case name == "/", name == "/SYM64/": // the index of symbols
			continue
		case isBSD && digits != "": // The name comes first in the member.
			length, err := strconv.Atoi(digits)
			if err != nil || length < 0 || length > len(member) {
				return errArchive
			}
			name, member = string(bytes.TrimRight(member[:length], "\x00")), member[length:]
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
	const maxPath = 4096
	if digits, ok := strings.CutPrefix(name, "/"); ok {
		if offset, err := strconv.Atoi(digits); err == nil && 0 <= offset && offset < len(longNames) {
			line, _, _ := bytes.Cut(longNames[offset:min(offset+maxPath, len(longNames))], []byte("\n"))
			name, _, _ = strings.Cut(string(line), "\x00") // which ends it on Windows
		}
	}
	return path.Base(strings.ReplaceAll(name, `\`, "/"))
}
