package main

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"
)

func TestPNGMatchesPlainGo(t *testing.T) {
	in, path := rings(101, 67), filepath.Join(t.TempDir(), "edges.png")
	if err := writeEdges(t.Context(), path, in); err != nil {
		t.Fatal(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	for y := range in.Rect.Dy() {
		for x := range in.Rect.Dx() {
			if got, want := got.(*image.Gray).GrayAt(x, y).Y, sobel(in, x, y); got != want {
				t.Fatalf("pixel (%d, %d) is %d, want %d", x, y, got, want)
			}
		}
	}
}

func sobel(in *image.Gray, x, y int) uint8 {
	var gx, gy int
	for dy := -1; dy <= 1; dy++ {
		for dx := -1; dx <= 1; dx++ {
			v := int(in.GrayAt(min(max(x+dx, 0), in.Rect.Dx()-1), min(max(y+dy, 0), in.Rect.Dy()-1)).Y)
			gx += v * dx * (2 - dy*dy)
			gy += v * dy * (2 - dx*dx)
		}
	}
	return uint8(min(max(gx, -gx)+max(gy, -gy), 255))
}
