package ptx_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func TestSurfaceLifetime(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{})
	if _, err := ptx.NewSurface(d, make([]uint8, 15), ptx.SurfaceOptions{Size: ptx.Dim3{X: 4, Y: 4}}); !strings.Contains(fmt.Sprint(err), "do not fit in 15") {
		t.Errorf("a short slice gives the error %v", err)
	}
	s, err := ptx.NewSurface(d, make([]uint8, 16), ptx.SurfaceOptions{})
	check(t, err)
	const tag = 0x50
	reach := func(write bool) error {
		return launchOn(t, d, abi.Kernel{Run: func(t *abi.Thread) {
			if t.Writable(line, *(*uint64)(t.Readable(line, param(t, 0)-tag, 8, nil)), 16, nil); write {
				t.Writable(line, param(t, 0)-tag, 8, nil)
			}
		}}, grid(1, 1), s)
	}
	check(t, reach(false))
	wantFault(t, reach(true), ptx.ErrReadOnly)
	if err := ptx.FreeSurface(d, s+1); err == nil {
		t.Error("a number near a surface's handle was freed")
	}
	check(t, ptx.FreeSurface(d, s))
	wantFault(t, reach(false), ptx.ErrUseAfterFree)
	if err := ptx.FreeSurface(d, s); !errors.Is(err, ptx.ErrUseAfterFree) {
		t.Errorf("a second FreeSurface gives %v", err)
	}
}

func TestOnlyReferencesOfTheKindAreBound(t *testing.T) {
	m := mustLoad(t, ptx.NewDevice(ptx.Options{}), &abi.Module{File: "k.ptx", AddressBits: 64, Variables: []abi.Variable{
		{Name: "plain", Size: 8, Align: 8}, {Name: "image", Size: 8, Align: 8, Reference: "texture"},
	}})
	check(t, ptx.BindTexture(m, "image", 0))
	for want, err := range map[string]error{
		`k.ptx has no texture reference "plain"`: ptx.BindTexture(m, "plain", 0),
		`k.ptx has no surface reference "image"`: ptx.BindSurface(m, "image", 0),
	} {
		if fmt.Sprint(err) != want {
			t.Errorf("got error %v, want %s", err, want)
		}
	}
}
