package casetest

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
)

// TestSanitizerRaisesNoFalseAlarm runs the cases that order their threads in the most ways.
func TestSanitizerRaisesNoFalseAlarm(t *testing.T) {
	dirs := slices.Concat(find(t, filepath.Join(cases, "sync")), find(t, filepath.Join(cases, "hopper")))
	results, err := Run(t.Context(), t.TempDir(), dirs, Config{Plan: gen.Loops, Tags: gen.SanitizeTag})
	if err != nil {
		t.Fatal(err)
	}
	for _, r := range results {
		if err := r.Check(); err != nil {
			t.Errorf("%s: %v", r.Name, err)
		}
	}
}
