package cuda

// This file reads declarations out of DWARF. It goes by the entries, since dwarf.Data.Type knows only C.

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"slices"
	"strings"
)

// attrMIPSLinkageName is what DWARF 2 has in place of dwarf.AttrLinkageName.
const attrMIPSLinkageName dwarf.Attr = 0x2007

// encodings gives the kind for each DW_ATE value of a base type.
var encodings = map[int64]Kind{2: Bool, 4: Float, 5: Signed, 6: Signed, 7: Unsigned, 8: Unsigned, 0x10: Unsigned}

// A node is a debugging information entry, with its children.
type node struct {
	*dwarf.Entry
	children []*node
}

func (n *node) text(attr dwarf.Attr) string {
	s, _ := n.Val(attr).(string)
	return s
}

func (n *node) number(attr dwarf.Attr) int64 {
	i, _ := n.Val(attr).(int64)
	return i
}

func (n *node) name() string { return n.text(dwarf.AttrName) }

func (n *node) symbol() string {
	return cmp.Or(n.text(attrMIPSLinkageName), n.text(dwarf.AttrLinkageName), n.name())
}

// A reader fills a unit from DWARF.
type reader struct {
	*Unit
	addressSize int
	nodes       map[dwarf.Offset]*node
	ids         map[*node]TypeID
	pointers    []pointer          // whose targets are still to be read
	sources     map[int64][]string // the lines of the user's own files, by their numbers
}

type pointer struct {
	id     TypeID
	target *node
}

// readDeclarations fills u with the kernels and variables that have the given symbols, and their types.
func (u *Unit) readDeclarations(data *dwarf.Data, symbols []string, rename func(string) string, sources map[int64][]string) error {
	r := &reader{Unit: u, nodes: map[dwarf.Offset]*node{}, ids: map[*node]TypeID{nil: 0}, sources: sources}
	u.Types = []Type{{Kind: Opaque, Name: "void"}}
	entries := data.Reader()
	r.addressSize = entries.AddressSize()
	roots, err := r.readNodes(entries)
	if err != nil {
		return err
	}
	definitions := map[string]*node{}
	findDefinitions(roots, func(n *node) { definitions[rename(n.symbol())] = n })
	for _, symbol := range symbols {
		switch n := definitions[symbol]; {
		case n == nil:
		case n.Tag == dwarf.TagSubprogram:
			u.Kernels = append(u.Kernels, r.kernel(symbol, n))
		case r.linesOf(n) != nil: // Libraries have dozens that are only tags.
			u.Variables = append(u.Variables, Variable{symbol, r.typeOf(n), r.doc(n)})
		}
	}
	for i := 0; i < len(r.pointers); i++ {
		target := r.typeID(r.pointers[i].target)
		u.Types[r.pointers[i].id].Elem = target
	}
	for i := range u.Types {
		t := &u.Types[i]
		t.Name = rename(t.Name)
		for j := range t.Values {
			t.Values[j].Name = rename(t.Values[j].Name)
		}
	}
	return u.check()
}

// readNodes reads entries up to the end of their list.
func (r *reader) readNodes(entries *dwarf.Reader) (nodes []*node, err error) {
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == 0 {
			return nodes, err
		}
		n := &node{Entry: entry}
		nodes, r.nodes[entry.Offset] = append(nodes, n), n
		if entry.Children {
			if n.children, err = r.readNodes(entries); err != nil {
				return nil, err
			}
		}
	}
}

// findDefinitions visits the functions and variables that are not within a function or a class.
func findDefinitions(nodes []*node, visit func(*node)) {
	for _, n := range nodes {
		switch n.Tag {
		case dwarf.TagCompileUnit, dwarf.TagNamespace:
			findDefinitions(n.children, visit)
		case dwarf.TagSubprogram, dwarf.TagVariable:
			if n.Val(dwarf.AttrDeclaration) == nil {
				visit(n)
			}
		}
	}
}

func (r *reader) kernel(symbol string, n *node) Kernel {
	k := Kernel{Symbol: symbol, Doc: r.doc(n)}
	for _, child := range n.children {
		if child.Tag == dwarf.TagFormalParameter {
			k.Params = append(k.Params, Param{child.name(), r.typeOf(child)})
		}
	}
	return k
}

// linesOf returns the file that declares n, or nil if that is the system's or the toolkit's.
func (r *reader) linesOf(n *node) []string { return r.sources[n.number(dwarf.AttrDeclFile)] }

func (r *reader) notes(n *node) notes {
	return notesAt(r.linesOf(n), int(n.number(dwarf.AttrDeclLine)))
}

func (r *reader) doc(n *node) string { return r.notes(n).above }

// target returns the entry of n's type, which is nil for void.
func (r *reader) target(n *node) *node {
	offset, _ := n.Val(dwarf.AttrType).(dwarf.Offset)
	return r.nodes[offset]
}

func (r *reader) typeOf(n *node) TypeID { return r.typeID(r.target(n)) }

func (r *reader) typeID(n *node) TypeID {
	id, known := r.ids[n]
	if !known {
		r.ids[n] = 0 // in case it holds itself
		id = r.readType(n)
		r.ids[n] = id
	}
	return id
}

func (r *reader) add(t Type) TypeID {
	t.ID = TypeID(len(r.Types))
	r.Types = append(r.Types, t)
	return t.ID
}

func (r *reader) readType(n *node) TypeID {
	t := Type{Kind: Opaque, Name: n.name(), Size: int(n.number(dwarf.AttrByteSize))}
	switch n.Tag {
	case dwarf.TagVolatileType, dwarf.TagRestrictType, dwarf.TagAtomicType:
		return r.typeOf(n)
	case dwarf.TagArrayType:
		return r.array(n)
	case dwarf.TagPointerType, dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		id := r.add(Type{Kind: Pointer, Size: r.addressSize})
		r.pointers = append(r.pointers, pointer{id, r.target(n)})
		return id
	case dwarf.TagConstType:
		t.Kind, t.Elem = Const, r.typeOf(n)
		t.Size = r.Types[t.Elem].Size
	case dwarf.TagTypedef:
		t.Kind, t.Elem = Typedef, r.typeOf(n)
		t.Size = r.Types[t.Elem].Size
		if named := &r.Types[t.Elem]; named.Name == "" && slices.Contains([]Kind{Struct, Union, Enum}, named.Kind) {
			named.Name = t.Name // as in typedef struct { ... } name
		}
	case dwarf.TagBaseType:
		t.Kind = cmp.Or(encodings[n.number(dwarf.AttrEncoding)], Opaque)
	case dwarf.TagEnumerationType:
		t.Kind, t.Doc = Enum, r.doc(n)
		for _, child := range n.children {
			t.Values = append(t.Values, Enumerator{child.name(), child.number(dwarf.AttrConstValue)})
		}
	case dwarf.TagStructType, dwarf.TagClassType:
		t.Kind, t.Doc, t.Fields = Struct, r.doc(n), r.fields(n)
	case dwarf.TagUnionType:
		t.Kind, t.Doc, t.Fields = Union, r.doc(n), r.fields(n)
	}
	if t.Size == 0 && t.Kind != Const && t.Kind != Typedef || t.Size > maxSize {
		t = Type{Kind: Opaque, Name: t.Name}
	}
	return r.add(t)
}

// array returns an array of arrays for an entry with several dimensions. One whose length is open has no size.
func (r *reader) array(n *node) TypeID {
	id := r.typeOf(n)
	for _, dimension := range slices.Backward(n.children) {
		count := dimension.number(dwarf.AttrCount)
		if last, ok := dimension.Val(dwarf.AttrUpperBound).(int64); ok {
			count = last + 1
		}
		size := int64(r.Types[id].Size)
		if count < 0 || count > maxSize || count*size > maxSize {
			count = 0
		}
		id = r.add(Type{Kind: Array, Elem: id, Size: int(count * size)})
	}
	return id
}

func (r *reader) fields(parent *node) (fields []Field) {
	line := parent.number(dwarf.AttrDeclLine)
	for _, n := range parent.children {
		isStatic, isVirtual := n.Val(dwarf.AttrDeclaration) != nil, n.number(dwarf.AttrVirtuality) != 0
		if n.Tag != dwarf.TagMember && n.Tag != dwarf.TagInheritance || isStatic || isVirtual {
			continue
		}
		f := Field{Name: n.name(), Type: r.typeOf(n), Bits: int(n.number(dwarf.AttrBitSize))}
		if strings.HasPrefix(f.Name, "__b_") { // nvcc's name for a base class
			f.Name = ""
		}
		bit := firstBit(n)
		f.Offset, f.Bit = int(bit/8), int(bit%8)
		if at := n.number(dwarf.AttrDeclLine); at != line && f.Name != "" { // A comment is about the first name on its line.
			notes := r.notes(n)
			f.Doc, line = cmp.Or(notes.beside, notes.above), at
		}
		fields = append(fields, f)
	}
	return fields
}

// firstBit returns the offset in bits at which a member starts.
func firstBit(n *node) int64 {
	const plusConstant = 0x23 // DW_OP_plus_uconst
	offset := n.number(dwarf.AttrDataMemberLoc)
	if program, _ := n.Val(dwarf.AttrDataMemberLoc).([]byte); len(program) > 0 && program[0] == plusConstant {
		constant, _ := binary.Uvarint(program[1:])
		offset = int64(constant)
	}
	if fromTop, ok := n.Val(dwarf.AttrBitOffset).(int64); ok {
		return 8*(offset+n.number(dwarf.AttrByteSize)) - fromTop - n.number(dwarf.AttrBitSize)
	}
	return 8*offset + n.number(dwarf.AttrDataBitOffset)
}
