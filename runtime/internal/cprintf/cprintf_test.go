package cprintf

import (
	"math"
	"testing"
)

// list supplies arguments from Go values. A string's address is its index plus one.
type list struct {
	values []any
	next   int
}

func (l *list) Next(size int) uint64 {
	l.next++
	switch v := l.values[l.next-1].(type) {
	case float64:
		return math.Float64bits(v)
	case int:
		return uint64(v) << (64 - 8*size) >> (64 - 8*size)
	}
	return uint64(l.next)
}

func (l *list) String(addr uint64, limit int) string {
	s := l.values[addr-1].(string)
	return s[:min(len(s), limit)]
}

func TestFormat(t *testing.T) {
	for _, test := range []struct {
		format string
		values []any
		want   string
	}{
		{"100%% %q %n %", nil, "100% %q %n %"},
		{"%d %u %ld %llu", []any{-1, -1, -1, -1}, "-1 4294967295 -1 18446744073709551615"},
		{"%hd %hhu %hhd", []any{0x18000, 0x1ff, 0x80}, "-32768 255 -128"},
		{"[%5d] [%-5d] [%05d] [%+d] [% d] [%08.3d] [%.0d]", []any{-7, 7, -7, 7, 7, 7, 0}, "[   -7] [7    ] [-0007] [+7] [ 7] [     007] []"},
		{"%#x %#X %#x %#o %#o %#06x %+u", []any{255, 255, 0, 8, 0, 1, 1}, "0xff 0XFF 0 010 0 0x0001 1"},
		{"[%*d] [%*d] [%.*f] [%.*f]", []any{3, 1, -3, 1, 1, 0.25, -1, 0.25}, "[  1] [1  ] [0.2] [0.250000]"},
		{"[%3c] [%-4s] [%.2s] [%s]", []any{65, "ab", "xyz", 0}, "[  A] [ab  ] [xy] [(null)]"},
		{"%p %p", []any{0x1000, 0}, "0x1000 (nil)"},
		{"%f %.0f %#.0f %e %+.1E", []any{1.5, 2.5, 3.0, 12345.678, 1e-100}, "1.500000 2 3. 1.234568e+04 +1.0E-100"},
		{"%g %g %g %g %#g %.0g %G", []any{100000.0, 999999.5, 0.0001, 0.00001, 1.0, 25.0, 1e20}, "100000 1e+06 0.0001 1e-05 1.00000 2e+01 1E+20"},
		{"%a %a %.2A %010a", []any{0.0, 0.75, 1024.0, -1.0}, "0x0p+0 0x1.8p-1 0X1.00P+10 -0x0001p+0"},
		{"[%06f] [%F] [%g] [%g]", []any{math.Inf(-1), math.Inf(1), math.NaN(), math.Copysign(0, -1)}, "[  -inf] [INF] [nan] [-0]"},
	} {
		args := &list{values: test.values}
		printer := Printer{Args: args, PointerSize: 8, Limit: 100}
		if got, ok := printer.Format(test.format); got != test.want || !ok || args.next != len(test.values) {
			t.Errorf("%q: got %q, %v from %d arguments, want %q", test.format, got, ok, args.next, test.want)
		}
	}
}

func TestLimit(t *testing.T) {
	for _, format := range []string{"123456789", "%99999999999999999999d", "%.2000000000d", "%*d", "%5d%5d"} {
		printer := Printer{Args: &list{values: []any{math.MinInt32, 1}}, PointerSize: 8, Limit: 8}
		if got, ok := printer.Format(format); ok {
			t.Errorf("%q gave %q within a limit of 8", format, got)
		}
	}
}
