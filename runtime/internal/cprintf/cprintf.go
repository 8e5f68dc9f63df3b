// Package cprintf formats text as C's printf does, for a kernel's calls of vprintf.
package cprintf

import (
	"math"
	"strconv"
	"strings"
)

// Arguments supplies the values that a format asks for.
type Arguments interface {
	// Next returns the next argument, which has 4 or 8 bytes.
	Next(size int) uint64
	// String returns the C string at addr, or its first limit bytes.
	String(addr uint64, limit int) string
}

// Printer formats one call.
type Printer struct {
	Args        Arguments
	PointerSize int // and the size of a long
	Limit       int // on the length of the text
}

// spec is one conversion: %[flags][width][.precision][length]verb.
type spec struct {
	flags            string
	width, precision int // the precision is -1 if there is none
	size             int // of an integer, in bytes
	verb             byte
}

func (s *spec) has(flag string) bool { return strings.Contains(s.flags, flag) }

// Format returns the text, and whether it is within the limit. A conversion that C does not define, or %n, is copied as it stands.
func (p *Printer) Format(format string) (text string, ok bool) {
	var out strings.Builder
	for {
		plain, rest, found := strings.Cut(format, "%")
		out.WriteString(plain)
		if !found || out.Len() > p.Limit {
			return out.String(), out.Len() <= p.Limit
		}
		var s spec
		format = p.parse(&s, rest)
		if s.width > p.Limit || s.precision > p.Limit && s.verb != 's' {
			return "", false
		}
		field, known := p.convert(&s)
		if !known {
			field = "%" + rest[:len(rest)-len(format)]
		}
		out.WriteString(field)
	}
}

// parse reads the conversion at the start of text into s, and returns what follows it.
func (p *Printer) parse(s *spec, text string) string {
	s.flags, text = takeAny(text, "-+ #0")
	if s.width, text = p.number(text); s.width < 0 {
		s.flags, s.width = s.flags+"-", -s.width
	}
	s.precision = -1
	if rest, ok := strings.CutPrefix(text, "."); ok {
		s.precision, text = p.number(rest)
		s.precision = max(s.precision, -1)
	}
	length, text := takeAny(text, "hljztL")
	s.size = p.sizeOf(length)
	if text == "" {
		return ""
	}
	s.verb = text[0]
	return text[1:]
}

func takeAny(text, set string) (taken, rest string) {
	rest = strings.TrimLeft(text, set)
	return text[:len(text)-len(rest)], rest
}

// number reads a width or a precision.
func (p *Printer) number(text string) (int, string) {
	if rest, ok := strings.CutPrefix(text, "*"); ok {
		return int(max(int32(p.Args.Next(4)), -math.MaxInt32)), rest
	}
	digits, rest := takeAny(text, "0123456789")
	n, _ := strconv.ParseInt(digits, 10, 32) // 0 for no digits, and the greatest value for too many
	return int(n), rest
}

func (p *Printer) sizeOf(length string) int {
	switch length {
	case "":
		return 4
	case "hh":
		return 1
	case "h":
		return 2
	case "l", "z", "t":
		return p.PointerSize
	}
	return 8
}

func (p *Printer) convert(s *spec) (field string, known bool) {
	switch s.verb {
	case '%':
		return "%", true
	case 'c':
		return s.pad("", string([]byte{byte(p.Args.Next(4))}), false), true
	case 's':
		return s.pad("", p.text(s), false), true
	case 'p':
		return s.pointer(p.Args.Next(p.PointerSize)), true
	case 'd', 'i', 'u', 'o', 'x', 'X':
		return s.integer(p.Args.Next(max(s.size, 4))), true
	case 'f', 'F', 'e', 'E', 'g', 'G', 'a', 'A':
		return s.float(math.Float64frombits(p.Args.Next(8))), true
	}
	return "", false
}

func (p *Printer) text(s *spec) string {
	addr, limit := p.Args.Next(p.PointerSize), p.Limit+1
	if addr == 0 {
		return "(null)"
	}
	if s.precision >= 0 {
		limit = min(limit, s.precision)
	}
	return p.Args.String(addr, limit)
}

// pad fills the field to its width. Zeros, where they may be used, go between the prefix and the body.
func (s *spec) pad(prefix, body string, zeros bool) string {
	missing := max(s.width-len(prefix)-len(body), 0)
	switch {
	case s.has("-"):
		return prefix + body + strings.Repeat(" ", missing)
	case s.has("0") && zeros:
		return prefix + strings.Repeat("0", missing) + body
	}
	return strings.Repeat(" ", missing) + prefix + body
}
