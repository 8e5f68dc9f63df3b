package backend

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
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

// Pool holds constants by their symbols. A symbol comes from the contents alone,
// so functions share constants without knowing of each other, and a change to one moves nothing in another.
type Pool map[string]Bytes

// operand returns the memory operand that holds b, having added it if need be.
func (p *Pool) operand(b Bytes) string {
	// The symbol is private to the file, so the assembler does not take a register to reach it when it links dynamically.
	sum := sha256.Sum256([]byte(b))
	symbol := fmt.Sprintf("c%x<>", sum[:symbolBytes])
	if *p == nil {
		*p = Pool{}
	}
	p.put(symbol, b)
	return symbol + "(SB)"
}

// symbolBytes is how much of a hash names a constant.
const symbolBytes = 6

// Add takes in the constants of another pool.
func (p Pool) Add(other Pool) {
	for symbol, b := range other {
		p.put(symbol, b)
	}
}

func (p Pool) put(symbol string, b Bytes) {
	if old, known := p[symbol]; known && old != b {
		panic("backend: two constants have the symbol " + symbol)
	}
	p[symbol] = b
}

// Data defines the constants. The linker aligns each to its size, up to that of the widest vector that it knows.
func (p Pool) Data() (text []byte) {
	for i, symbol := range slices.Sorted(maps.Keys(p)) {
		if i == 0 {
			text = append(text, '\n')
		}
		b := p[symbol]
		for at := 0; at < len(b); at += 8 {
			if word := binary.LittleEndian.Uint64([]byte(b[at:])); word != 0 {
				text = fmt.Appendf(text, "DATA %s+%d(SB)/8, $%#x\n", symbol, at, word)
			}
		}
		text = fmt.Appendf(text, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", symbol, len(b))
	}
	return text
}
