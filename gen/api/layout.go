package api

// This file lays out structs, unions and enums in Go as the CUDA compiler did. All padding is explicit,
// so a layout is the same on every GOARCH.

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/gen/cuda"
)

// A definition is a type that generated code declares, for a struct, a union or an enum in the source.
type definition struct {
	source  *cuda.Type
	cxxName string
	name    string
	shared  // what modules have in common

	align      int          // the most that Go needs; 0 until it is laid out
	fields     []field      // of a struct; or the members of a union, which become methods
	underlying Type         // of a union or an enum
	values     []enumerator // of an enum
}

type field struct {
	name, comment string
	typ           Type
}

type enumerator struct {
	name  string // without the name of its type
	value int64
}

func (d *definition) String() string       { return d.name }
func (d *definition) code() *jen.Statement { return jen.Id(d.name) }
func (d *definition) size(int) int         { return d.source.Size }

func (t *translator) layOut(d *definition) {
	if d.align != 0 {
		return
	}
	d.align = 1
	switch d.source.Kind {
	case cuda.Enum:
		d.layOutEnum()
	case cuda.Union:
		t.layOutUnion(d)
	default:
		t.layOutStruct(d)
	}
}

// alignOf returns the alignment that typ has in Go on a 64-bit machine, which is no less than on any other.
func (t *translator) alignOf(typ Type) int {
	switch typ := typ.(type) {
	case *definition:
		t.layOut(typ)
		return typ.align
	case array:
		return t.alignOf(typ.elem)
	}
	switch typ {
	case complex64Type, complex128Type:
		return typ.size(8) / 2
	case tensorMapType:
		return 1
	}
	return typ.size(8)
}

// layOutEnum goes by the values, since nvcc does not say what type lies beneath.
func (d *definition) layOutEnum() {
	size := d.source.Size
	isNegative := func(v cuda.Enumerator) bool { return v.Value < 0 }
	exceedsInt := func(v cuda.Enumerator) bool { return v.Value > math.MaxInt32 }
	signed := slices.ContainsFunc(d.source.Values, isNegative) || size == 4 && !slices.ContainsFunc(d.source.Values, exceedsInt)
	base, ok := integerType(size, !signed).(basic)
	if !ok {
		d.underlying = array{size, byteType}
		return
	}
	d.underlying, d.align = base, size
	for _, v := range d.source.Values {
		value, spare := v.Value, 64-8*size
		if value = int64(uint64(value) << spare >> spare); signed {
			value = value << spare >> spare
		}
		d.values = append(d.values, enumerator{enumeratorName(unqualified(v.Name), d.cxxName), value})
	}
}

// enumeratorName returns "Add" for add, ADD or OP_ADD in the enum op.
func enumeratorName(name, enum string) string {
	if name == strings.ToUpper(name) {
		name = strings.ToLower(name)
	}
	name, stem := Exported("x " + name)[1:], Exported(strings.TrimSuffix(enum, "_t"))
	if n := len(stem); len(name) > n && strings.EqualFold(name[:n], stem) && !unicode.IsLower(rune(name[n])) {
		return name[n:]
	}
	return name
}

// layOutUnion makes plain storage, since Go need not copy a member's padding, where another member may lie.
func (t *translator) layOutUnion(d *definition) {
	names := nameSet{}
	for _, f := range t.members(d.name, d.source, 0, func(union []cuda.Field) []cuda.Field { return union }) {
		if typ := t.valueType(f.Type, ""); f.Bits == 0 && f.Offset == 0 && d.source.Size%t.alignOf(typ) == 0 {
			d.align = max(d.align, t.alignOf(typ))
			d.fields = append(d.fields, field{names.fresh(unreserved(Exported(f.Name), "Member")), f.Doc, typ})
		}
	}
	d.underlying = storage(d.source.Size, d.align)
}

// members returns the fields of c with their offsets from base, and with those of its base classes and
// anonymous members in place of those. Of a union, it takes what choose returns.
func (t *translator) members(owner string, c *cuda.Type, base int, choose func([]cuda.Field) []cuda.Field) (members []cuda.Field) {
	fields := c.Fields
	if c.Kind == cuda.Union {
		fields = choose(fields)
	}
	for _, f := range fields {
		f.Offset += base
		if inner, _ := t.Underlying(f.Type); f.Name == "" && f.Bits == 0 {
			members = append(members, t.members(owner, inner, f.Offset, choose)...)
		} else if f.Name != "" && t.SizeOf(f) > 0 && t.valueType(f.Type, owner+" "+f.Name) != nil {
			members = append(members, f)
		}
	}
	return members
}

// largest returns the first of a union's members that is as large as any.
func (t *translator) largest(union []cuda.Field) []cuda.Field {
	if len(union) == 0 {
		return nil
	}
	return []cuda.Field{slices.MaxFunc(union, func(a, b cuda.Field) int { return t.SizeOf(a) - t.SizeOf(b) })}
}

func (t *translator) layOutStruct(d *definition) {
	members := t.members(d.name, d.source, 0, t.largest)
	slices.SortStableFunc(members, func(a, b cuda.Field) int { return a.Offset - b.Offset })
	// An empty member may share its place with another.
	members = slices.DeleteFunc(members, func(f cuda.Field) bool {
		inner, _ := t.Underlying(f.Type)
		return inner.Kind == cuda.Struct && len(inner.Fields) == 0
	})
	end, names := 0, nameSet{}
	padTo := func(offset int) {
		if offset > end {
			d.fields = append(d.fields, field{name: "_", typ: array{offset - end, byteType}})
		}
	}
	for len(members) > 0 {
		offset := members[0].Offset
		f, taken := t.nextField(members, d.source.Size)
		if members = members[taken:]; offset < end {
			continue
		}
		padTo(offset)
		f.name = names.fresh(f.name)
		d.fields, d.align, end = append(d.fields, f), max(d.align, t.alignOf(f.typ)), offset+f.typ.size(8)
	}
	padTo(d.source.Size)
}

// nextField returns the Go field for the first of members, and how many of them it holds.
func (t *translator) nextField(members []cuda.Field, structSize int) (f field, taken int) {
	first := members[0]
	if first.Bits > 0 {
		return t.bitFields(members, structSize)
	}
	f = field{Exported(first.Name), first.Doc, t.valueType(first.Type, "")}
	size := f.typ.size(8)
	// In a packed struct, or where a later member lies in this one's padding, Go cannot hold the type itself.
	if len(members) > 1 && members[1].Offset > first.Offset {
		size = min(size, members[1].Offset-first.Offset)
	}
	if align := t.alignOf(f.typ); first.Offset%align != 0 || structSize%align != 0 || size < f.typ.size(8) {
		f.comment = strings.TrimSpace(f.comment + "\nIt is packed, so it holds its value as little-endian bytes.")
		f.typ = array{size, byteType}
	}
	return f, 1
}

// bitFields returns one field for the bit fields that share bytes with the first of members.
func (t *translator) bitFields(members []cuda.Field, structSize int) (f field, taken int) {
	start := members[0].Offset
	var names, places []string
	end := start + 1
	for _, m := range members {
		if m.Bits == 0 || m.Offset >= end {
			break
		}
		low := 8*(m.Offset-start) + m.Bit
		names, places = append(names, m.Name), append(places, fmt.Sprintf("%s in bits %d to %d", m.Name, low, low+m.Bits-1))
		end = max(end, m.Offset+t.SizeOf(m))
	}
	f = field{Exported(strings.Join(names, " ")), "It has " + strings.Join(places, ", and ") + ".", array{end - start, byteType}}
	if word, ok := integerType(end-start, true).(basic); ok && start%word.bytes == 0 && structSize%word.bytes == 0 {
		f.typ = word
	}
	return f, len(names)
}
