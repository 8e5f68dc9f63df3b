package api

import (
	"crypto/sha256"
	"fmt"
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

// unreserved returns name, with the suffix if a method cannot be called that.
func unreserved(name, suffix string) string {
	if slices.Contains(reservedMethods, name) {
		return name + suffix
	}
	return name
}

// shortened returns name if a person could use it. Otherwise it returns what source is called without its
// template arguments, and a digest that depends on nothing but the name.
func shortened(name, source string) string {
	const longest, longestStem = 100, 48
	if len(name) <= longest {
		return name
	}
	stem, _, _ := strings.Cut(source, "<")
	if len(Exported(stem)) > longestStem {
		stem = lastElement(stem)
	}
	return fmt.Sprintf("%.*s_%.8s", longestStem, Exported(stem), digest(name))
}

func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }

// A nameSet holds the names that are taken in one scope.
type nameSet map[string]bool

// fresh takes name, with as many underscores after it as make it new.
func (s nameSet) fresh(name string) string {
	for s[name] {
		name += "_"
	}
	s[name] = true
	return name
}
