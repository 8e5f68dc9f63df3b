package api

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var wordPattern = regexp.MustCompile(`-?[A-Za-z0-9]+`)

// Exported returns an exported Go name made of the words in s: "conv_2d<5, -3>" gives "Conv2d5Neg3".
func Exported(s string) string {
	var name []byte
	for _, word := range wordPattern.FindAllString(s, -1) {
		word, negative := strings.CutPrefix(word, "-")
		switch {
		case negative && isDigit(word[0]) && strings.Contains(s, "<"):
			name = append(name, "Neg"...)
		case len(name) > 0 && isDigit(name[len(name)-1]) && isDigit(word[0]):
			name = append(name, '_') // f<1, 23> is not f<12, 3>.
		}
		name = append(append(name, byte(unicode.ToUpper(rune(word[0])))), word[1:]...)
	}
	if len(name) == 0 || isDigit(name[0]) {
		return "X" + string(name)
	}
	return string(name)
}

// Prefix returns what the private names of m start with. The underscore keeps them clear
// of names that a user would choose, such as saxpyPTX for the embedded text.
func (m *Module) Prefix() string { return "_" + Exported(m.Name) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// reservedMethods cannot name a kernel's method: the first is the embedded field,
// and go vet insists on the standard library's signature for the others.
var reservedMethods = []string{
	"Module",
	"GobDecode", "GobEncode", "MarshalJSON", "MarshalXML", "ReadByte", "ReadRune",
	"UnmarshalJSON", "UnmarshalXML", "UnreadByte", "UnreadRune", "WriteByte",
}

// kernelName returns the Go name for a kernel that is called source.
func kernelName(source string) string {
	name := Exported(source)
	if slices.Contains(reservedMethods, name) {
		return name + "Kernel"
	}
	return name
}
