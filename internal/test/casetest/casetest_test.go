package casetest

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
)

const cases = "../../../testdata/cases"

func TestMain(m *testing.M) {
	Init()
	os.Exit(m.Run())
}

func find(t *testing.T, root string) []string {
	t.Helper()
	if _, err := os.Stat(root); os.IsNotExist(err) {
		t.Skip("the cases are only in a checkout")
	}
	dirs, err := Find(root)
	if err != nil {
		t.Fatal(err)
	}
	return dirs
}

// TestCases is the end-to-end test: every case, under each plan.
func TestCases(t *testing.T) {
	dirs := find(t, cases)
	for _, config := range []Config{
		{Plan: gen.Threads, NoOptimise: true},
		{Plan: gen.Loops},
		{Plan: gen.Lanes, Typed: true, Vet: true, Narrow: true},
	} {
		t.Run(config.Plan.String(), func(t *testing.T) {
			results, err := Run(t.Context(), t.TempDir(), dirs, config)
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range results {
				t.Run(r.Name, func(t *testing.T) {
					if err := r.Check(); err != nil {
						t.Error(err)
					}
				})
			}
		})
	}
}

func TestWrongAnswersFail(t *testing.T) {
	original := find(t, filepath.Join(cases, "containers/fatbin_plain"))[0]
	spoilers := []struct {
		spoil func(dir string) error
		want  string
	}{
		{func(dir string) error { return os.Remove(filepath.Join(dir, "expected.npz")) }, "differ"},
		{func(dir string) error { return os.Remove(filepath.Join(dir, "kernels.fatbin")) }, "kernels.fatbin"},
		{expect(`{"stdout": "hello\n"}`), "printed"},
		{expect(`{"fails": ["trap"]}`), "succeeded"},
	}
	var dirs []string
	for _, s := range spoilers {
		dirs = append(dirs, filepath.Join(t.TempDir(), "case"))
		if err := os.CopyFS(dirs[len(dirs)-1], os.DirFS(original)); err != nil {
			t.Fatal(err)
		}
		if err := s.spoil(dirs[len(dirs)-1]); err != nil {
			t.Fatal(err)
		}
	}
	results, err := Run(t.Context(), t.TempDir(), dirs, Config{})
	if err != nil {
		t.Fatal(err)
	}
	for i, r := range results {
		if err := r.Check(); err == nil || !strings.Contains(err.Error(), spoilers[i].want) {
			t.Errorf("got %v, want an error with %q", err, spoilers[i].want)
		}
	}
}

func expect(json string) func(string) error {
	return func(dir string) error { return os.WriteFile(filepath.Join(dir, "expect.json"), []byte(json), 0o666) }
}

func TestHalfPrecision(t *testing.T) {
	for bits, want := range map[uint64]float64{0x3c00: 1, 0xc100: -2.5, 0x0001: 0x1p-24, 0x7bff: 65504, 0xfc00: math.Inf(-1)} {
		if got := number("f16", bits); got != want {
			t.Errorf("%#x is %g, want %g", bits, got, want)
		}
	}
}
