package container

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/scanner"
)

// newScanner returns a scanner for C. Go's tokens are near enough to C's, and only data is read from the result.
func newScanner(src []byte) *scanner.Scanner {
	s := new(scanner.Scanner).Init(bytes.NewReader(src))
	s.Mode = scanner.ScanIdents | scanner.ScanChars | scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	s.Error = func(*scanner.Scanner, string) {}
	// Numbers are scanned as words, which keeps suffixes such as ULL with them.
	s.IsIdentRune = func(r rune, _ int) bool {
		return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	}
	return s
}

// isC reports whether src starts as C does. Anything else is left to the PTX parser, whose messages are better.
func isC(src []byte) bool {
	s := newScanner(src)
	s.Scan()
	return slices.Contains([]string{"#", "asm", "char", "const", "constexpr", "extern", "namespace", "static", "unsigned"}, s.TokenText())
}

// isPTX reports whether src starts as PTX does.
func isPTX(src []byte) bool {
	s := newScanner(bytes.TrimPrefix(src, []byte("\ufeff")))
	return s.Scan() == '.' && s.Scan() == scanner.Ident && s.TokenText() == "version"
}

// cFile extracts from a C file, or from the .c file beside it if it only has declarations.
func (x *extractor) cFile(name string, src []byte, readFile func(string) ([]byte, error)) error {
	if err := x.cSource(src); err != nil {
		return err
	}
	definitions := strings.TrimSuffix(name, filepath.Ext(name)) + ".c"
	if len(x.modules)+len(x.machineCode) > 0 || len(x.declared) == 0 || readFile == nil || definitions == name {
		return nil
	}
	src, err := readFile(definitions)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := x.cSource(src); err != nil {
		return fmt.Errorf("%s: %w", definitions, err)
	}
	return nil
}

// cSource extracts from every array, string variable and asm statement in src.
func (x *extractor) cSource(src []byte) error {
	s := newScanner(src)
	var words []string // of the current declaration, up to its name
	isArray := false
	for tok := s.Scan(); tok != scanner.EOF; tok = s.Scan() {
		var data []byte
		var err error
		switch {
		case tok == scanner.Ident && !isArray:
			words = append(words, s.TokenText())
			continue
		case len(words) == 0:
			continue
		case tok == '[':
			isArray = true
			continue
		case tok == '(' && strings.Trim(words[len(words)-1], "_") == "asm":
			data, err = quads(stringLiterals(s, s.Scan()))
		case tok == '=':
			data, err = initializer(s, elementSize(words))
		case tok == ';' && isArray:
			x.declared = append(x.declared, words[len(words)-1])
		case tok != ';' && tok != '{' && tok != '}':
			continue
		}
		if err == nil {
			err = x.cData(words[len(words)-1], data)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", s.Pos().Line, err)
		}
		words, isArray = words[:0], false
	}
	return nil
}

// cData extracts from the value of a variable. Values that are not device code are passed over.
func (x *extractor) cData(name string, data []byte) error {
	recognised, err := x.binary(name, data)
	if !recognised && len(data) > 0 && isPTX(data) {
		x.modules = append(x.modules, Module{Unit: name, Targets: []Target{{unpack: plain(data)}}})
	}
	return err
}

// elementSize returns the size of the type in a declaration.
func elementSize(words []string) int {
	size := 4
	for _, word := range words[:len(words)-1] {
		switch word {
		case "char", "int8_t", "uint8_t":
			size = 1
		case "short", "int16_t", "uint16_t":
			size = 2
		case "long", "int64_t", "uint64_t":
			size = 8
		}
	}
	return size
}

// initializer reads what follows "=": strings, or a list of integers. It returns nil for anything else,
// unless that is device code with a stray token in it.
func initializer(s *scanner.Scanner, size int) ([]byte, error) {
	tok := s.Scan()
	if tok != '{' {
		return []byte(stringLiterals(s, tok)), nil
	}
	var data []byte
	var stray error
	negative := false
	for tok = s.Scan(); tok != '}'; tok = s.Scan() {
		switch tok {
		case scanner.EOF:
			return nil, errors.New("the file ends inside an array")
		case ',', '-':
			negative = tok == '-'
			continue
		}
		n, err := strconv.ParseUint(strings.TrimRight(s.TokenText(), "uUlL"), 0, 64)
		if err != nil {
			if stray == nil {
				stray = fmt.Errorf("the array that ends here has %+q on line %d, which is not an integer", s.TokenText(), s.Line)
			}
			continue
		}
		if negative {
			n = -n
		}
		data = binary.LittleEndian.AppendUint64(data, n)[:len(data)+size]
	}
	switch {
	case stray == nil:
		return data, nil
	case isPTX(data) || isFatbin(data):
		return nil, stray
	}
	return nil, nil
}

// stringLiterals returns the value of the adjacent string literals that start at tok.
func stringLiterals(s *scanner.Scanner, tok rune) string {
	var value strings.Builder
	for ; tok == scanner.String; tok = s.Scan() {
		part, err := strconv.Unquote(s.TokenText())
		if err != nil {
			return ""
		}
		value.WriteString(part)
	}
	return value.String()
}

// quads returns the bytes that the .quad directives in assembly text spell.
func quads(assembly string) ([]byte, error) {
	var data []byte
	for line := range strings.Lines(assembly) {
		list, ok := strings.CutPrefix(strings.TrimSpace(line), ".quad")
		if !ok {
			continue
		}
		for number := range strings.SplitSeq(list, ",") {
			n, err := strconv.ParseUint(strings.TrimSpace(number), 0, 64)
			if err != nil {
				return nil, fmt.Errorf(".quad has the bad number %q", number)
			}
			data = binary.LittleEndian.AppendUint64(data, n)
		}
	}
	return data, nil
}
