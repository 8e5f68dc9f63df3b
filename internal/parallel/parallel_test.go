package parallel

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestMapKeepsOrder(t *testing.T) {
	got := Map([]int{1, 2, 3, 4, 5}, func(n int) int { return n * n })
	if diff := cmp.Diff([]int{1, 4, 9, 16, 25}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMapPanicsAsTheFirstFailure(t *testing.T) {
	defer func() {
		if got := recover(); got != 3 {
			t.Errorf("panicked with %v, want 3", got)
		}
	}()
	Map([]int{1, 2, 3, 4, 5}, func(n int) int {
		if n >= 3 {
			panic(n)
		}
		return n
	})
}
