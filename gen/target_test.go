package gen_test

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
)

// The kernel for sm_90 is what is left of one that needs sm_90a.
func TestBaselineDoesNotStandIn(t *testing.T) {
	entry := func(flags uint64, body string) []byte {
		text := ".version 8.0\n.target sm_90\n.entry k() { " + body + " }\n"
		header, _ := binary.Append(nil, binary.LittleEndian, []uint64{1 | 64<<32, uint64(len(text)), 0, 90 << 32, 0, flags, 0, 0})
		return append(header, text...)
	}
	entries := append(entry(0, "ret;"), entry(0x100000, "unheard.of;")...)
	fatbin := append(binary.LittleEndian.AppendUint64([]byte("\x50\xed\x55\xba\x01\x00\x10\x00"), uint64(len(entries))), entries...)
	inputs := []gen.Input{{Name: "k.fatbin", Data: fatbin}}

	if _, err := gen.Generate(inputs, gen.Options{}); err == nil || !strings.Contains(err.Error(), "hint: -arch sm_90 ") {
		t.Errorf("got %v, want the error for sm_90a with a hint", err)
	}
	if p, err := gen.Generate(inputs, gen.Options{Arch: 90}); err != nil || !bytes.Contains(p.Files[0].Data, []byte("(sm_90)")) {
		t.Errorf("-arch sm_90 does not take that PTX: %v", err)
	}
}
