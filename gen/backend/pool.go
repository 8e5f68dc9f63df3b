package backend

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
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

// pool holds distinct constants. Each function is printed with a pool of its own,
// so that all can be printed at once, and is then linked to that of the file.
type pool struct {
	entries []Bytes
	offsets map[Bytes]int
	size    int
}

const (
	// poolSymbol is private to the file, so the assembler does not take a register to reach it when it links dynamically.
	poolSymbol = "constants<>"

	// offsetMark stands on both sides of the offset of a constant, until link puts an address there.
	offsetMark = "\x00"
)

// offset returns where b is, having added it if need be.
func (p *pool) offset(b Bytes) int {
	offset, ok := p.offsets[b]
	if !ok {
		if p.offsets == nil {
			p.offsets = map[Bytes]int{}
		}
		offset = (p.size + len(b) - 1) &^ (len(b) - 1)
		p.entries, p.offsets[b], p.size = append(p.entries, b), offset, offset+len(b)
	}
	return offset
}

// operand returns what stands for the memory operand that holds b.
func (p *pool) operand(b Bytes) string {
	return offsetMark + strconv.Itoa(p.offset(b)) + offsetMark
}

// link appends the text of fn, with its constants in p.
func (p *pool) link(text []byte, fn Function) []byte {
	operands := make(map[string]string, len(fn.constants.entries))
	for _, b := range fn.constants.entries {
		operands[strconv.Itoa(fn.constants.offsets[b])] = fmt.Sprintf("%s+%d(SB)", poolSymbol, p.offset(b))
	}
	text, isOffset := slices.Grow(text, len(fn.text)), false
	for part := range bytes.SplitSeq(fn.text, []byte(offsetMark)) {
		if isOffset {
			text = append(text, operands[string(part)]...)
		} else {
			text = append(text, part...)
		}
		isOffset = !isOffset
	}
	return text
}

func (p *pool) appendData(text []byte) []byte {
	if len(p.entries) == 0 {
		return text
	}
	text = append(text, '\n')
	for _, entry := range p.entries {
		for j := 0; j < len(entry); j += 8 {
			if word := binary.LittleEndian.Uint64([]byte(entry[j:])); word != 0 {
				text = fmt.Appendf(text, "DATA %s+%d(SB)/8, $0x%016x\n", poolSymbol, p.offsets[entry]+j, word)
			}
		}
	}
	return fmt.Appendf(text, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", poolSymbol, alignUp(p.size))
}
