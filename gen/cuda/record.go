package cuda

// The record is a comment line for each item, with its kind and then JSON:
//
//	//ptxgo:kernel {"symbol":"scale","params":[{"name":"span","type":4}]}
//
// It comes last, so that a change to a comment in the source moves no line of the PTX.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf16"
)

const (
	recordMark = "//ptxgo:"
	maxSize    = 1<<31 - 1 // of a type, so that it is an int everywhere
)

// appendRecord returns ptx with the record of u after it.
func (u *Unit) appendRecord(ptx []byte) []byte {
	out := bytes.NewBuffer(ptx)
	out.WriteString("\n// The rest is what ptxgo read from the source, and what it needs to tell whether that has changed.\n")
	writeItems(out, "build", []Build{u.Build})
	writeItems(out, "file", u.Files)
	writeItems(out, "inline", u.Inline)
	writeItems(out, "kernel", u.Kernels)
	writeItems(out, "variable", u.Variables)
	writeItems(out, "type", u.Types)
	return out.Bytes()
}

func writeItems[T any](out *bytes.Buffer, kind string, items []T) {
	for _, item := range items {
		text, _ := json.Marshal(item) // It holds only numbers and strings.
		out.WriteString(recordMark + kind + " ")
		for _, r := range string(text) {
			if r < 0x7f {
				out.WriteRune(r)
				continue
			}
			for _, half := range utf16.AppendRune(nil, r) { // ptxas takes only ASCII.
				fmt.Fprintf(out, `\u%04x`, half)
			}
		}
		out.WriteByte('\n')
	}
}

// Read returns the record in PTX that [Compile] made, or nil for any other PTX. Errors call the file name.
func Read(name string, ptx []byte) (*Unit, error) {
	if !bytes.Contains(ptx, []byte("\n"+recordMark+"build ")) {
		return nil, nil
	}
	u, number := &Unit{}, 0
	for line := range bytes.Lines(ptx) {
		number++
		if item, ok := bytes.CutPrefix(line, []byte(recordMark)); ok {
			if err := u.readItem(item); err != nil {
				return nil, damaged(fmt.Sprint(name, ":", number), err)
			}
		}
	}
	if err := u.check(); err != nil {
		return nil, damaged(name, err)
	}
	return u, nil
}

func damaged(place string, cause error) error {
	return fmt.Errorf("%s: the record of the CUDA source is damaged: %w\nhint: generate from the .cu file again", place, cause)
}

func (u *Unit) readItem(line []byte) error {
	switch kind, text, _ := bytes.Cut(line, []byte(" ")); string(kind) {
	case "build":
		return json.Unmarshal(text, &u.Build)
	case "file":
		return appendItem(&u.Files, text)
	case "inline":
		return appendItem(&u.Inline, text)
	case "kernel":
		return appendItem(&u.Kernels, text)
	case "variable":
		return appendItem(&u.Variables, text)
	case "type":
		return appendItem(&u.Types, text)
	default:
		return fmt.Errorf("it has an item of the kind %q", bytes.TrimSpace(kind))
	}
}

func appendItem[T any](items *[]T, text []byte) error {
	var item T
	err := json.Unmarshal(text, &item)
	*items = append(*items, item)
	return err
}

// check makes sure that every type exists, that none holds itself, and that the parts of each lie within it.
func (u *Unit) check() error {
	if len(u.Files) == 0 {
		return errors.New("it names no source file")
	}
	for i, t := range u.Types {
		if t.ID != TypeID(i) || t.Size < 0 || t.Size > maxSize || !u.isSound(t) {
			return fmt.Errorf("type %d is not valid", i)
		}
	}
	for _, k := range u.Kernels {
		if slices.ContainsFunc(k.Params, func(p Param) bool { return !u.has(p.Type) }) {
			return fmt.Errorf("a type of the kernel %q is missing", k.Symbol)
		}
	}
	for _, v := range u.Variables {
		if !u.has(v.Type) {
			return fmt.Errorf("the type of the variable %q is missing", v.Symbol)
		}
	}
	return nil
}

func (u *Unit) has(id TypeID) bool { return id >= 0 && int(id) < len(u.Types) }

func (u *Unit) isSound(t Type) bool {
	precedes := func(id TypeID) bool { return id >= 0 && id < t.ID }
	switch t.Kind {
	case Pointer:
		return u.has(t.Elem)
	case Const, Typedef:
		return precedes(t.Elem) && u.Types[t.Elem].Size == t.Size
	case Array:
		return precedes(t.Elem) && (t.Size == 0 || u.Types[t.Elem].Size > 0 && t.Size%u.Types[t.Elem].Size == 0)
	}
	return !slices.ContainsFunc(t.Fields, func(f Field) bool {
		return !precedes(f.Type) || f.Offset < 0 || f.Bit < 0 || f.Bit > 7 || f.Bits < 0 || f.Bits > 128 || u.SizeOf(f) > t.Size-f.Offset
	})
}

// SizeOf returns how many bytes hold f.
func (u *Unit) SizeOf(f Field) int {
	if f.Bits > 0 {
		return (f.Bit + f.Bits + 7) / 8
	}
	return u.Types[f.Type].Size
}
