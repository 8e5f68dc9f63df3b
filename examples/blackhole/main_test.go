package main

import (
	"bytes"
	"image/png"
	"os"
	"testing"
)

// The README's picture must be what the example draws, within the error of approximate instructions.
func TestPictureIsCurrent(t *testing.T) {
	file, err := os.ReadFile("blackhole.png")
	if err != nil {
		t.Fatal(err)
	}
	want, err := png.Decode(bytes.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	got, err := draw(t.Context(), want.Bounds().Dx(), defaultTilt)
	if err != nil {
		t.Fatal(err)
	}
	differing := 0
	for y := range want.Bounds().Dy() {
		for x := range want.Bounds().Dx() {
			red, _, _, _ := want.At(x, y).RGBA()
			if difference := int(red>>8) - int(got.RGBAAt(x, y).R); difference < -2 || difference > 2 {
				differing++
			}
		}
	}
	if differing > 100 { // The rays that graze the hole are chaotic.
		t.Errorf("%d pixels differ; if that is meant, run the example in its folder", differing)
	}
}
