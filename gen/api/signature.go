package api

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/internal/text"
)

// A Signature says how Go calls one kernel. Its text is
//
//	[GoName=][input:]kernel[(parameters)] [block=XxYxZ] [shared=BYTES]
//
// Parameters are written as in Go. A constant in their place, such as nil or 1024, is passed on every launch.
// A slice type may follow the word const, which makes a store to it a fault.
// A block, such as 256 or 16x16, is the only shape that the kernel can then be launched with, as if it had .reqntid.
type Signature struct {
	Input  string // the input file that holds the kernel, or "" for any
	Kernel string // see [Module.Aliases]

	text   string
	goName string
	params []Param // nil if the signature leaves them to inference
	block  [3]int  // or zeros
	shared *int
}

// String returns the text that s was parsed from.
func (s *Signature) String() string { return s.text }

// maxSignature bounds the text of a signature, and with it the nesting of its types.
const maxSignature = 1 << 16

var signaturePattern = regexp.MustCompile(`(?s)^` +
	`(?:(\w+)\s*=\s*)?` + // Go name
	`(?:([^:<(=]+):)?` + // input
	`\s*((?:[\w$%]|::)+(?:<.*>)?)\s*` + // kernel
	`(\(.*\))?\s*` +
	`((?:\b(?:block|shared)\s*=\s*\w+\s*)*)$`)

var settingPattern = regexp.MustCompile(`(\w+)\s*=\s*(\w+)`)

// ParseSignature parses one signature.
func ParseSignature(src string) (*Signature, error) {
	if len(src) > maxSignature {
		return nil, fmt.Errorf("a signature is longer than the limit of %d bytes", maxSignature)
	}
	s := &Signature{text: strings.TrimSpace(src)}
	if err := s.parse(); err != nil {
		return nil, s.errorf("%w", err)
	}
	return s, nil
}

// ParseSignatures parses a file that has one signature on each line. Lines that start with # or // are comments.
func ParseSignatures(name string, src []byte) ([]*Signature, error) {
	var signatures []*Signature
	for i, line := range strings.Split(string(text.Decode(src)), "\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			continue
		}
		s, err := ParseSignature(line)
		if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, i+1, err)
		}
		signatures = append(signatures, s)
	}
	return signatures, nil
}

func (s *Signature) errorf(format string, args ...any) error {
	return fmt.Errorf("signature %q: %w", s.text, fmt.Errorf(format, args...))
}

func (s *Signature) parse() (err error) {
	parts := signaturePattern.FindStringSubmatch(s.text)
	if parts == nil {
		return errors.New("want the form [GoName=][input:]kernel[(parameters)] [block=XxYxZ] [shared=BYTES]")
	}
	s.goName, s.Input, s.Kernel = parts[1], strings.TrimSpace(parts[2]), parts[3]
	if s.goName != "" && (!token.IsExported(s.goName) || slices.Contains(reservedMethods, s.goName)) {
		return fmt.Errorf("%s cannot name a kernel; choose another name that starts with a capital", s.goName)
	}
	for _, setting := range settingPattern.FindAllStringSubmatch(parts[5], -1) {
		if err := s.set(setting[1], setting[2]); err != nil {
			return err
		}
	}
	if list := parts[4]; list != "" {
		s.params, err = parseParams(list[1 : len(list)-1])
	}
	return err
}

// The most threads that a block can have, in all and in z.
const maxThreads, maxDepth = 1024, 64

func (s *Signature) set(name, value string) error {
	if name == "shared" && s.shared != nil || name == "block" && s.block != [3]int{} {
		return fmt.Errorf("%s is given twice", name)
	}
	if name == "shared" {
		size, err := strconv.ParseInt(value, 10, 32)
		if errors.Is(err, strconv.ErrRange) {
			return fmt.Errorf("shared=%s is too large", value)
		} else if err != nil {
			return fmt.Errorf("shared=%s is not a number of bytes", value)
		}
		s.shared = new(int)
		*s.shared = int(size)
		return nil
	}
	s.block = [3]int{1, 1, 1}
	for i, size := range strings.Split(value, "x") {
		n, err := strconv.Atoi(size)
		if err != nil || i >= len(s.block) || n < 1 || n > maxThreads/threadsIn(s.block) || i == 2 && n > maxDepth {
			return fmt.Errorf("block=%s is not a shape such as 256 or 16x16, of at most %d threads and %d deep", value, maxThreads, maxDepth)
		}
		s.block[i] = n
	}
	return nil
}

func threadsIn(block [3]int) int { return block[0] * block[1] * block[2] }

// parseParams parses a list such as "n int32, x, y []float32, nil". No type has a comma in it.
func parseParams(list string) ([]Param, error) {
	params := []Param{}
	if list = strings.TrimSuffix(strings.TrimSpace(list), ","); list == "" {
		return params, nil
	}
	var following Type // the type that a bare name shares
	seen := map[string]bool{}
	for _, entry := range slices.Backward(strings.Split(list, ",")) {
		p, err := parseParam(strings.TrimSpace(entry), following)
		if err != nil {
			return nil, err
		}
		if p.Constant == nil && seen[p.Name] {
			return nil, fmt.Errorf("two parameters are named %s", p.Name)
		}
		following, seen[p.Name] = p.Type, true
		params = append(params, p)
	}
	slices.Reverse(params)
	return params, nil
}

var paramPattern = regexp.MustCompile(`(?s)^([\pL_][\pL\d_]*)\s*(.*)$`)

func parseParam(entry string, following Type) (Param, error) {
	if name, value, named := strings.Cut(entry, "="); named {
		entry = strings.TrimSpace(value)
		if !token.IsIdentifier(strings.TrimSpace(name)) || parseConstant(entry) == nil {
			return Param{}, fmt.Errorf("%q must be a name, =, and a number, nil, true or false", name+"="+value)
		}
	}
	if value := parseConstant(entry); value != nil {
		return Param{Constant: value}, nil
	}
	parts := paramPattern.FindStringSubmatch(entry)
	switch {
	case parts == nil || parts[2] == "" && following == nil:
		return Param{}, fmt.Errorf("%q must be a name and a type, or a constant", entry)
	case !token.IsIdentifier(parts[1]) || parts[1] == "_":
		return Param{}, fmt.Errorf("%s cannot name a parameter in Go", parts[1])
	case parts[2] == "":
		return Param{Name: parts[1], Type: following}, nil
	}
	t, err := parseParamType(parts[2])
	return Param{Name: parts[1], Type: t}, err
}

// parseConstant returns the number that s spells, or nil.
func parseConstant(s string) constant.Value {
	switch s {
	case "nil", "false":
		return constant.MakeInt64(0)
	case "true":
		return constant.MakeInt64(1)
	}
	digits, negative := strings.CutPrefix(s, "-")
	if digits == "" || !isDigit(digits[0]) && digits[0] != '.' {
		return nil
	}
	value := constant.MakeFromLiteral(digits, token.INT, 0)
	if value.Kind() == constant.Unknown {
		f, err := strconv.ParseFloat(digits, 64)
		if err != nil {
			return nil
		}
		value = constant.MakeFloat64(f)
	}
	if negative {
		return constant.UnaryOp(token.SUB, value, 0)
	}
	return value
}

func parseParamType(source string) (Type, error) {
	switch source {
	case "any":
		return untyped{}, nil
	case "int", "uint":
		return machineInt{unsigned: source == "uint"}, nil
	}
	goSource, readOnly := strings.CutPrefix(source, "const ")
	e, err := parser.ParseExpr(goSource)
	if a, ok := e.(*ast.ArrayType); ok && err == nil && a.Len == nil {
		elem, err := parseValueType(a.Elt)
		return slice{elem, readOnly}, err
	}
	if err != nil || readOnly {
		return nil, fmt.Errorf("%q is not a Go type, or const and a slice type", source)
	}
	return parseValueType(e)
}

// parseValueType accepts the types that can lie in device memory.
func parseValueType(e ast.Expr) (Type, error) {
	source := types.ExprString(e)
	if i := slices.IndexFunc(basicTypes, func(t basic) bool { return t.String() == source }); i >= 0 {
		return basicTypes[i], nil
	}
	switch e := e.(type) {
	case *ast.Ident:
		if types.Universe.Lookup(e.Name) == nil && e.Name != "_" {
			return declared(e.Name), nil
		}
	case *ast.IndexExpr:
		if types.ExprString(e.X) == "ptx.Ptr" {
			elem, err := parseValueType(e.Index)
			return pointer{elem}, err
		}
	case *ast.ArrayType:
		if length, ok := e.Len.(*ast.BasicLit); ok {
			n, lengthErr := strconv.ParseUint(length.Value, 0, 16)
			elem, err := parseValueType(e.Elt)
			if err != nil || lengthErr == nil && n > 0 && elem.size(8) < 1<<15 {
				return array{int(n), elem}, err
			}
		}
	}
	return nil, fmt.Errorf("a kernel cannot take %s; use a sized number such as int32, a slice, an array, "+
		"ptx.Ptr[T], any, or a type that the package declares", source)
}
