package gen_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/gen/cuda"
)

var (
	oddNames = []string{"a", "A", "a", "k", "type", "_", "1", "π", "KModule", "read_byte", "module", "x\n//go:linkname evil", "*/", "_ZN1a1bE", ""}
	oddDocs  = []string{"", "plain", "go:build evil", "+build evil", "a\n  +build evil\n\n\tcode\n- item\n 1. item", "*/ evil\r\x00\ufeff", "line evil:1", "# Title\n\n\n[x]: y"}
)

// TestAnyRecordGivesGo gives a kernel random types from CUDA source. The generated file checks their sizes, and since
// all padding is explicit, a right size on 32 and 64 bits means that every field has its offset.
func TestAnyRecordGivesGo(t *testing.T) {
	for seed := range uint64(200) {
		src := randomRecord(rand.New(rand.NewPCG(seed, 0)))
		pkg, err := gen.Generate([]gen.Input{{Name: "k.ptx", Data: []byte(src)}}, gen.Options{Plan: gen.Threads})
		if err == nil {
			err = checkText(pkg)
		}
		if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, src)
		}
	}
}

func randomRecord(r *rand.Rand) string {
	types := []cuda.Type{
		{Kind: cuda.Opaque}, {Kind: cuda.Signed, Size: 1}, {Kind: cuda.Unsigned, Size: 2}, {Kind: cuda.Float, Name: "double", Size: 8},
		{Kind: cuda.Signed, Size: 16}, {Kind: cuda.Struct, Name: "CUtensorMap_st", Size: 128},
	}
	const count = 20
	for len(types) < count {
		types = append(types, randomType(r, types, count))
	}
	var text strings.Builder
	item := func(kind string, value any) {
		encoded, _ := json.Marshal(value)
		fmt.Fprintf(&text, "//ptxgo:%s %s\n", kind, encoded)
	}
	kernel, params := cuda.Kernel{Symbol: "k", Doc: pick(r, oddDocs)}, []string{}
	text.WriteString(".version 8.0\n.target sm_80\n.address_size 64\n")
	for i, typ := range types {
		typ.ID = cuda.TypeID(i)
		item("type", typ)
		if typ.Size > 0 {
			kernel.Params = append(kernel.Params, cuda.Param{Name: pick(r, oddNames), Type: typ.ID})
			params = append(params, fmt.Sprintf(".param .b8 p%d[%d]", i, typ.Size))
			fmt.Fprintf(&text, ".global .b8 v%d[%d];\n", i, typ.Size)
			item("variable", cuda.Variable{Symbol: fmt.Sprint("v", i), Type: typ.ID, Doc: pick(r, oddDocs)})
		}
	}
	item("build", cuda.Build{})
	item("file", cuda.File{Path: "k.cu"})
	item("kernel", kernel)
	return text.String() + ".entry k(" + strings.Join(params, ", ") + ") { ret; }\n"
}

// randomType returns a type that holds only earlier ones, and may point to any of count.
func randomType(r *rand.Rand, earlier []cuda.Type, count int) cuda.Type {
	elem := r.IntN(len(earlier))
	typ := cuda.Type{Name: pick(r, oddNames), Doc: pick(r, oddDocs), Elem: cuda.TypeID(elem), Size: earlier[elem].Size}
	switch typ.Kind = pick(r, []cuda.Kind{cuda.Pointer, cuda.Array, cuda.Const, cuda.Enum, cuda.Union, cuda.Struct, cuda.Struct}); typ.Kind {
	case cuda.Pointer:
		typ.Elem, typ.Size = cuda.TypeID(r.IntN(count)), 8
	case cuda.Array:
		typ.Size *= r.IntN(3)
	case cuda.Enum:
		typ.Size = 1 << r.IntN(5)
		for range r.IntN(4) {
			typ.Values = append(typ.Values, cuda.Enumerator{Name: pick(r, oddNames), Value: int64(r.Uint64()) >> r.IntN(64)})
		}
	case cuda.Struct, cuda.Union:
		typ.Size = 0
		for range r.IntN(4) {
			id := r.IntN(len(earlier))
			f := cuda.Field{Name: pick(r, oddNames), Doc: pick(r, oddDocs), Type: cuda.TypeID(id)}
			if typ.Kind == cuda.Struct {
				f.Offset = max(typ.Size+r.IntN(9)-1, 0) &^ (1<<r.IntN(3) - 1)
			}
			size := earlier[id].Size
			if r.IntN(4) == 0 {
				f.Bit, f.Bits, size = r.IntN(8), 1+r.IntN(24), 4
			}
			typ.Fields, typ.Size = append(typ.Fields, f), max(typ.Size, f.Offset+size)
		}
		align := 1 << r.IntN(4)
		typ.Size = (typ.Size + align) &^ (align - 1)
	}
	return typ
}
