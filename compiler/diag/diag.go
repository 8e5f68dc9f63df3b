// Package diag describes what is wrong with a PTX source, and where.
//
// Every stage of the compiler reports through it, so that all messages have one shape:
//
//	add.ptx:15:23: register %rd1 is .b64, but add.u32 needs .u32 here
//	    add.u32 %r1, %r1, %rd1;
//	                      ^
//	hint: convert it with cvt
package diag

import (
	"fmt"
	"strings"
)

// Kind says whose fault an error is.
type Kind uint8

// The kinds of error.
const (
	Invalid     Kind = iota // the input breaks the rules of PTX
	Unsupported             // the input may be valid, but ptxgo cannot translate it
	Bug                     // ptxgo is at fault
)

// Error is one problem at one place.
type Error struct {
	Kind    Kind
	Source  *Source // may be nil
	Pos     Pos
	Message string
	Hint    string // what to do about it; may be empty
	Stack   string // where a Bug was found; may be empty
}

// Errorf returns an error that is not yet tied to a source. [Log.Add] ties it.
func Errorf(kind Kind, pos Pos, format string, args ...any) *Error {
	return &Error{Kind: kind, Pos: pos, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the hint of e and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// Error returns the message, the source line with a marker, and the hint, on lines of their own.
func (e *Error) Error() string {
	var out strings.Builder
	out.WriteString(e.place())
	hint := e.Hint
	switch e.Kind {
	case Unsupported:
		out.WriteString("not supported: ")
	case Bug:
		out.WriteString("internal error: ")
		hint = "this is a bug in ptxgo, not in the input; please report it with the PTX file"
	}
	out.WriteString(printable(e.Message))
	if e.Source != nil {
		out.WriteString(e.Source.excerpt(e.Pos))
	}
	if hint != "" {
		out.WriteString("\nhint: " + printable(hint))
	}
	if e.Stack != "" {
		out.WriteString("\n" + e.Stack)
	}
	return out.String()
}

// place returns as much of "file:line:column: " as is known.
func (e *Error) place() string {
	var parts []string
	if e.Source != nil {
		parts = append(parts, e.Source.Name)
	}
	if e.Pos != (Pos{}) {
		parts = append(parts, fmt.Sprintf("%d:%d", e.Pos.Line, e.Pos.Column))
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, ":") + ": "
}
