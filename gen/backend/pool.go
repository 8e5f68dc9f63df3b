package backend

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// Bytes is the contents of a register. Its length is a power of two, and at least 8.
type Bytes string

// BytesOf fills length bytes with elements of the given size, starting the lanes again when they run out.
func BytesOf(length, size int, lanes ...uint64) Bytes {
	b := make([]byte, length)
	for i := range b {
		b[i] = byte(lanes[i/size%len(lanes)] >> (i % size * 8))
	}
	return Bytes(b)
}

// IsAll reports whether every byte is n.
func (b Bytes) IsAll(n byte) bool { return b == BytesOf(len(b), 1, uint64(n)) }

// Pool holds the definitions of constants and routines by their symbols. A symbol comes from the contents alone,
// so functions share them without knowing of each other, and a change to one moves nothing in another.
type Pool map[string]definition

// definition is the bytes of a constant, or else the code of a routine.
type definition struct {
	bytes Bytes
	code  string
}

// constant returns the memory operand that holds b, having added it if need be.
func (p Pool) constant(b Bytes) string { return p.add("c", definition{bytes: b}) }

// routine is constant for code.
func (p Pool) routine(name string, code []byte) string {
	return p.add(name+"_", definition{code: string(code)})
}

func (p Pool) add(prefix string, d definition) (operand string) {
	const symbolBytes, base = 6, 62
	sum := sha256.Sum256([]byte(string(d.bytes) + d.code))
	symbol := prefix + new(big.Int).SetBytes(sum[:symbolBytes]).Text(base)
	p.put(symbol, d)
	// The symbol is private to the file, so the assembler does not take a register to reach it when it links dynamically.
	return symbol + "<>(SB)"
}

// Add takes in the definitions of another pool.
func (p Pool) Add(other Pool) {
	for symbol, d := range other {
		p.put(symbol, d)
	}
}

func (p Pool) put(symbol string, d definition) {
	if old, known := p[symbol]; known && old != d {
		panic("backend: two definitions have the symbol " + symbol)
	}
	p[symbol] = d
}

// Text defines the routines, and then the constants. The linker aligns each of those to its size, up to that of the widest vector that it knows.
func (p Pool) Text() (text []byte) {
	bySize := map[int][]string{}
	for _, symbol := range slices.Sorted(maps.Keys(p)) {
		if d := p[symbol]; d.code != "" {
			text = fmt.Appendf(text, "\nTEXT %s<>(SB), NOSPLIT, $0-0\n%s", symbol, d.code)
		} else {
			bySize[len(d.bytes)] = append(bySize[len(d.bytes)], symbol)
		}
	}
	for _, size := range slices.Sorted(maps.Keys(bySize)) {
		if size <= largestMacro {
			text = append(text, constantMacro(size)...)
		}
		if slices.ContainsFunc(bySize[size], func(symbol string) bool { return p[symbol].bytes.isSplat() }) {
			text = fmt.Appendf(text, "#define SPLAT%d(s, a) CONST%[1]d(s%s)\n", size, strings.Repeat(", a", size/wordSize))
		}
		for _, symbol := range bySize[size] {
			text = append(text, defineConstant(symbol, p[symbol].bytes)...)
		}
	}
	return text
}

const (
	wordSize = 8

	// A constant of up to so many bytes is one line, through a macro for its size. A larger one is a table.
	largestMacro = 64
)

// isSplat reports whether b is a vector that repeats one word.
func (b Bytes) isSplat() bool {
	return len(b) > wordSize && len(b) <= largestMacro && b[wordSize:] == b[:len(b)-wordSize]
}

func defineConstant(symbol string, b Bytes) string {
	var words []string
	for word := range slices.Chunk([]byte(b), wordSize) {
		words = append(words, fmt.Sprintf("%#x", binary.LittleEndian.Uint64(word)))
	}
	if b.isSplat() {
		return fmt.Sprintf("SPLAT%d(%s, %s)\n", len(b), symbol, words[0])
	}
	if len(b) > largestMacro {
		return "\n" + strings.Join(directives(symbol, words), "\n") + "\n"
	}
	return fmt.Sprintf("CONST%d(%s, %s)\n", len(b), symbol, strings.Join(words, ", "))
}

func constantMacro(size int) string {
	words := strings.Split("abcdefgh"[:size/wordSize], "")
	return fmt.Sprintf("\n#define CONST%d(s, %s) %s\n", size, strings.Join(words, ", "), strings.Join(directives("s", words), "; "))
}

func directives(symbol string, words []string) (lines []string) {
	for i, word := range words {
		if word != "0x0" {
			lines = append(lines, fmt.Sprintf("DATA %s<>+%d(SB)/8, $%s", symbol, i*wordSize, word))
		}
	}
	return append(lines, fmt.Sprintf("GLOBL %s<>(SB), RODATA|NOPTR, $%d", symbol, len(words)*wordSize))
}
