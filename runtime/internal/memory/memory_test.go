package memory

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

func TestHeapBlocksAreDisjointAndCoalesce(t *testing.T) {
	const limit = 1 << 16
	heap, random := &NewSpace(&Wide, limit).Heap, rand.New(rand.NewPCG(1, 2))
	var live []Window
	for range 5000 {
		if len(live) > 0 && random.IntN(5) < 2 {
			i := random.IntN(len(live))
			if !heap.Free(live[i].Base) || heap.Free(live[i].Base) {
				t.Fatalf("block %+v could not be freed exactly once", live[i])
			}
			live = slices.Delete(live, i, i+1)
		} else if size := random.Uint64N(1 << random.IntN(12)); heap.used+size < limit/4 {
			live = append(live, Window{Base: heap.Malloc(size, nil), Size: size})
		}
		for _, block := range live[max(len(live)-20, 0):] {
			// The byte after a block is still in its chunk.
			if found := heap.Find(block.Base + block.Size); found.Base != block.Base || found.Size != block.Size || block.Base%16 != 0 {
				t.Fatalf("block %+v is found as %+v", block, found)
			}
		}
	}
	for _, block := range live {
		heap.Free(block.Base)
	}
	if heap.Malloc(limit, nil) == 0 || heap.Malloc(1, nil) != 0 {
		t.Error("the emptied heap does not hold exactly its limit")
	}
}

func TestNarrowSpaceReusesAddressesWhenItMust(t *testing.T) {
	space := NewSpace(&Narrow, 1)
	add := func(size uint64) (*Buffer, error) {
		b := &Buffer{Region: Region{Window: Window{Size: size}}}
		return b, space.Add(b)
	}
	var live []*Buffer
	for range 100 {
		b, err := add(400 << 20)
		if err != nil {
			t.Fatal(err)
		}
		for _, other := range live {
			if b.Base <= other.end() && other.Base <= b.end() || b.end() >= Narrow.slices.start {
				t.Fatalf("%+v is placed on %+v, or out of its range", b.Window, other.Window)
			}
		}
		if live = append(live, b); len(live) > 2 {
			space.Remove(live[0])
			live = live[1:]
		}
	}
	if _, err := add(1500 << 20); !errors.Is(err, fault.ErrLimit) {
		t.Errorf("a full space gave %v", err)
	}
}

func TestWindowHoldsDoesNotWrap(t *testing.T) {
	w := Window{Base: 256, Size: 16}
	for addr, want := range map[uint64]bool{255: false, 256: true, 264: true, 265: false, 252: false, 1<<64 - 4: false} {
		if w.Holds(addr, 8) != want {
			t.Errorf("8 bytes at %d: want %v", addr, want)
		}
	}
}

// The span has room for 100 cells, so that it takes few slices to go round it as often as the promise allows.
func TestSliceAddressesAreNotReused(t *testing.T) {
	const largest = 1000
	layout := Narrow
	layout.slices.end = layout.slices.start + 100*layout.pitch
	view, random := View{Space: NewSpace(&layout, 1)}, rand.New(rand.NewPCG(3, 4))
	var given []Window
	for len(given) < 95*int(layout.pitch/alignUp(largest+1, alignment)) {
		for range 1 + random.IntN(3) {
			view.AddSlice(Allocate(largest, 0), 1+random.Uint64N(largest), false, "", 0)
		}
		if err := view.Place(); err != nil {
			t.Fatal(err)
		}
		for i, s := range view.Slices {
			if given = append(given, s.Window); i > 0 && s.distance(view.Slices[i-1].Base+largest) < layout.gap {
				t.Fatalf("%+v is too near the slice before it", s.Window)
			}
		}
		view.Close()
	}
	slices.SortFunc(given, func(a, b Window) int { return cmp.Compare(a.Base, b.Base) })
	for i, w := range given[1:] {
		if given[i].distance(w.Base) == 0 || !layout.slices.holds(w.Base+w.Size) {
			t.Fatalf("%+v meets %+v, or leaves the span", w, given[i])
		}
	}
}
