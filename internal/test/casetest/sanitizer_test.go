package casetest

import (
	"path/filepath"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
)

// TestSanitizerRaisesNoFalseAlarm runs cases that order their threads in unusual ways.
func TestSanitizerRaisesNoFalseAlarm(t *testing.T) {
	var dirs []string
	for _, name := range []string{
		"sync/bar_arrive_pipeline", "sync/cp_async_groups", "sync/exited_lanes", "sync/exited_threads_barrier",
		"sync/grid_sync", "sync/mbarrier_phases", "hopper/bulk_reductions", "hopper/cluster_async",
	} {
		dirs = append(dirs, find(t, filepath.Join(cases, name))...)
	}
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
