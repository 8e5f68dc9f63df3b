package cprintf

import (
	"math"
	"strconv"
	"strings"
)

func (s *spec) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case s.has("+"):
		return "+"
	case s.has(" "):
		return " "
	}
	return ""
}

// cased returns text in the letter case of the verb.
func (s *spec) cased(text string) string {
	if s.verb < 'a' {
		return strings.ToUpper(text)
	}
	return text
}

func (s *spec) pointer(addr uint64) string {
	if addr == 0 {
		return s.pad("", "(nil)", false)
	}
	return s.pad("0x", strconv.FormatUint(addr, 16), true)
}

func (s *spec) integer(bits uint64) string {
	unused := 64 - 8*s.size
	n, base, prefix := bits<<unused>>unused, 10, ""
	switch s.verb {
	case 'd', 'i':
		signed := int64(bits<<unused) >> unused
		if prefix = s.sign(signed < 0); signed < 0 {
			n = -uint64(signed)
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; s.has("#") && n != 0 {
			prefix = "0x"
		}
	}
	digits := strconv.FormatUint(n, base)
	if n == 0 && s.precision == 0 {
		digits = ""
	}
	digits = strings.Repeat("0", max(s.precision-len(digits), 0)) + digits
	if base == 8 && s.has("#") && !strings.HasPrefix(digits, "0") {
		digits = "0" + digits
	}
	return s.cased(s.pad(prefix, digits, s.precision < 0))
}

func (s *spec) float(x float64) string {
	prefix := s.sign(math.Signbit(x))
	switch {
	case math.IsNaN(x):
		return s.cased(s.pad(prefix, "nan", false))
	case math.IsInf(x, 0):
		return s.cased(s.pad(prefix, "inf", false))
	}
	x, precision := math.Abs(x), s.precision
	if precision < 0 {
		precision = 6
	}
	var digits, exponent string
	switch verb := s.verb | 0x20; verb {
	case 'a':
		prefix += "0x"
		digits, exponent = hexadecimal(x, s.precision)
	case 'g':
		digits, exponent = general(x, max(precision, 1), s.has("#"))
	default:
		digits, exponent = decimal(x, verb, precision)
	}
	if s.has("#") && !strings.Contains(digits, ".") {
		digits += "."
	}
	return s.cased(s.pad(prefix, digits+exponent, true))
}

func decimal(x float64, verb byte, precision int) (digits, exponent string) {
	text := strconv.FormatFloat(x, verb, precision, 64)
	if i := strings.IndexByte(text, 'e'); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// general is %g, which chooses a form by the exponent of the rounded value.
func general(x float64, significant int, keepZeros bool) (digits, exponent string) {
	digits, exponent = decimal(x, 'e', significant-1)
	if power, _ := strconv.Atoi(exponent[1:]); power >= -4 && power < significant {
		digits, exponent = decimal(x, 'f', significant-1-power)
	}
	if !keepZeros && strings.Contains(digits, ".") {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits, exponent
}

// hexadecimal is %a. Go gives the exponent two digits at least, and C one.
func hexadecimal(x float64, precision int) (digits, exponent string) {
	digits, power, _ := strings.Cut(strconv.FormatFloat(x, 'x', precision, 64)[len("0x"):], "p")
	return digits, "p" + power[:1] + strings.TrimPrefix(power[1:], "0")
}
