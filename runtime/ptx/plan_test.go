package ptx_test

import (
	"testing"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func TestVersionFollowsTheGridAndTheBlock(t *testing.T) {
	k := fakeLanes(nil)
	k.Lanes = append(k.Lanes, abi.Lanes{Retiled: abi.AlongY})
	m := mustLoad(t, ptx.NewDevice(ptx.Options{}), describe(k, 1))
	if plan, _ := m.Plan("k", ptx.Dim3{X: 16}); plan != ptx.Lanes {
		t.Skip("this machine or build runs no assembly")
	}
	for _, c := range []struct {
		grid, block ptx.Dim3
		want        string
	}{
		{ptx.Dim3{X: 1}, ptx.Dim3{X: 16}, "lanes (avx2, widths that are a multiple of 8)"},
		{ptx.Dim3{X: 1}, ptx.Dim3{X: 1}, "threads"},
		{ptx.Dim3{X: 1, Y: 1000}, ptx.Dim3{X: 1}, "lanes (avx2, retiled)"},
	} {
		if got, err := m.Version("k", ptx.Config{Grid: c.grid, Block: c.block}); err != nil || got.String() != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
	if _, err := m.Version("missing", ptx.Config{}); err == nil {
		t.Error("a missing kernel has a version")
	}
}
