package amd64

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
)

// vectorBytes is the contents of a vector register.
type vectorBytes [ymm]byte

// bytesOf fills a vector with elements of the given size, starting the lanes again when they run out.
func bytesOf(size int, lanes ...uint64) (b vectorBytes) {
	for i := range b {
		b[i] = byte(lanes[i/size%len(lanes)] >> (i % size * 8))
	}
	return b
}

// pool holds distinct constants. Each function is printed with a pool of its own,
// so that all can be printed at once, and is then linked to that of the file.
type pool struct {
	entries []vectorBytes
	indices map[vectorBytes]int
}

const (
	// poolSymbol is private to the file, so the assembler does not take R15 to reach it when it links dynamically.
	poolSymbol = "constants<>"

	// indexMark stands on both sides of the index of a constant, until link puts an address there.
	indexMark = "\x00"
)

func (p *pool) index(b vectorBytes) int {
	i, ok := p.indices[b]
	if !ok {
		if p.indices == nil {
			p.indices = map[vectorBytes]int{}
		}
		i = len(p.entries)
		p.entries, p.indices[b] = append(p.entries, b), i
	}
	return i
}

// operand returns what stands for the memory operand that holds b.
func (p *pool) operand(b vectorBytes) string { return indexMark + strconv.Itoa(p.index(b)) + indexMark }

// link appends the text of fn, with its constants in p.
func (p *pool) link(text []byte, fn Function) []byte {
	operands := make(map[string]string, len(fn.constants))
	for i, b := range fn.constants {
		operands[strconv.Itoa(i)] = fmt.Sprintf("%s+%d(SB)", poolSymbol, p.index(b)*ymm)
	}
	text, isIndex := slices.Grow(text, len(fn.text)), false
	for part := range bytes.SplitSeq(fn.text, []byte(indexMark)) {
		if isIndex {
			text = append(text, operands[string(part)]...)
		} else {
			text = append(text, part...)
		}
		isIndex = !isIndex
	}
	return text
}

func (p *pool) appendData(text []byte) []byte {
	if len(p.entries) == 0 {
		return text
	}
	text = append(text, '\n')
	for i, entry := range p.entries {
		for j := 0; j < len(entry); j += 8 {
			if word := binary.LittleEndian.Uint64(entry[j:]); word != 0 {
				text = fmt.Appendf(text, "DATA %s+%d(SB)/8, $0x%016x\n", poolSymbol, i*ymm+j, word)
			}
		}
	}
	return fmt.Appendf(text, "GLOBL %s(SB), RODATA|NOPTR, $%d\n", poolSymbol, len(p.entries)*ymm)
}
