package diag_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

func TestLogPrintsErrorsInSourceOrder(t *testing.T) {
	log := diag.Log{Source: &diag.Source{Name: "a.ptx", Text: "\tfirst é here\r\nsecond \x1b[2J\n"}}
	log.Add(diag.Errorf(diag.Unsupported, diag.Pos{Line: 2, Column: 1}, "a %s", "feature"))
	if log.Try(func() { panic(diag.Errorf(diag.Invalid, diag.Pos{Line: 1, Column: 11}, "wrong").WithHint("fix it")) }) {
		t.Error("Try reports success for a step that failed")
	}
	log.Add(diag.Errorf(diag.Bug, diag.Pos{}, "oops"))
	want := "a.ptx: internal error: oops\nhint: this is a bug in ptxgo, not in the input; please report it with the PTX file\n" +
		"a.ptx:1:11: wrong\n\tfirst é here\n\t        ^\nhint: fix it\n" +
		"a.ptx:2:1: not supported: a feature\nsecond \uFFFD[2J\n^"
	if diff := cmp.Diff(want, log.Err().Error()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	var first *diag.Error
	if !errors.As(log.Err(), &first) || first.Kind != diag.Bug {
		t.Errorf("errors.As gives %v, want the first error", first)
	}
}

func TestOutputIsBounded(t *testing.T) {
	log := diag.Log{Source: &diag.Source{Name: "a.ptx", Text: strings.Repeat("x", 1<<20)}}
	for range 1000 {
		log.Add(diag.Errorf(diag.Invalid, diag.Pos{Line: 1, Column: 1 << 19}, "wrong"))
	}
	text := log.Err().Error()
	if strings.Count(text, "wrong") != diag.MaxErrors || len(text) > 8000 || !strings.HasSuffix(text, "too many errors") {
		t.Errorf("got %d bytes: %.500s", len(text), text)
	}
}
