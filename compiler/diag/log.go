package diag

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// MaxErrors is the number of errors after which a stage gives up.
const MaxErrors = 20

// Log collects errors. Those that name no source are in its own.
type Log struct {
	Source *Source
	errors []*Error
}

// Add records err, unless the log is full.
func (l *Log) Add(err *Error) {
	if !l.Full() {
		err.Source = cmp.Or(err.Source, l.Source)
		l.errors = append(l.errors, err)
	}
}

// Errors returns what was recorded, in that order.
func (l *Log) Errors() []*Error { return l.errors }

// Len returns the number of errors recorded.
func (l *Log) Len() int { return len(l.errors) }

// Full reports whether the log holds so many errors that looking for more is pointless.
func (l *Log) Full() bool { return len(l.errors) >= MaxErrors }

// Try calls f and reports whether it returned. If f panics with an *Error, Try records that instead.
// It lets a recursive descent abandon one statement and go on with the next.
func (l *Log) Try(f func()) (ok bool) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Error:
			l.Add(cause)
		default:
			panic(cause)
		}
	}()
	f()
	return true
}

// Err returns nil if nothing was recorded, and otherwise all errors in source order, joined.
func (l *Log) Err() error {
	slices.SortStableFunc(l.errors, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Source.Name, b.Source.Name), cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column))
	})
	var all []error
	for _, err := range l.errors {
		all = append(all, err)
	}
	if l.Full() {
		all = append(all, fmt.Errorf("%s: too many errors", l.errors[MaxErrors-1].Source.Name))
	}
	return errors.Join(all...)
}
