package ptx_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func TestCopiesAndFills(t *testing.T) {
	const n = 20_001 // more than Fill's pattern grows to
	d := ptx.NewDevice(ptx.Options{})
	p, err := ptx.Alloc[[3]byte](d, n)
	got := make([][3]byte, n)
	err = errors.Join(err,
		ptx.Fill(d, p.Add(1), n-2, [3]byte{7, 8, 9}),
		ptx.CopyToDevice(d, p.Add(1), [][3]byte{{1}, {2}, {3}}),
		ptx.Copy(d, p.Add(2), p.Add(1), 3),
		ptx.Fill(d, 0, 0, 1.5),
		ptx.CopyFromDevice(d, got, p))
	want := slices.Concat([][3]byte{{}, {1}, {1}, {2}, {3}}, slices.Repeat([][3]byte{{7, 8, 9}}, n-6), [][3]byte{{}})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v ... %v, %v", got[:6], got[n-2:], err)
	}
}

func TestBadCopiesChangeNothing(t *testing.T) {
	d, data, other := ptx.NewDevice(ptx.Options{}), []int32{1, 2}, []int32{5, 6, 7}
	p, _ := ptx.Register(d, data)
	guarded, _ := ptx.RegisterReadOnly(d, data)
	freed, _ := ptx.Alloc[int32](d, 2)
	if err := ptx.Free(d, freed); err != nil {
		t.Fatal(err)
	}
	for i, test := range [][2]error{
		{ptx.CopyToDevice(d, p, other), ptx.ErrOutOfBounds},
		{ptx.CopyFromDevice(d, other, p), ptx.ErrOutOfBounds},
		{ptx.Copy(d, p.Add(1), p, 2), ptx.ErrOutOfBounds},
		{ptx.Copy(d, p, freed, 2), ptx.ErrUseAfterFree},
		{ptx.Fill(d, p, -1, 0), ptx.ErrLimit},
		{ptx.Fill(d, 0, 1, 0), ptx.ErrOutOfBounds},
		{ptx.Fill(d, guarded, 1, 0), ptx.ErrReadOnly},
		{ptx.Copy(d, guarded, p.Add(1), 1), ptx.ErrReadOnly},
	} {
		if !errors.Is(test[0], test[1]) {
			t.Errorf("%d: got %v, want %v", i, test[0], test[1])
		}
	}
	if err := ptx.CopyFromDevice(d, []string{""}, ptx.Ptr[string](p)); err == nil {
		t.Error("a copy forged a Go pointer")
	}
	if !slices.Equal(data, []int32{1, 2}) || !slices.Equal(other, []int32{5, 6, 7}) {
		t.Errorf("the buffers are now %v and %v", data, other)
	}
}
