// Blackhole draws a black hole, with a CUDA kernel that bends a ray of light for each pixel.
// Render, Camera and Disc are generated from blackhole.cu.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"image"
	"image/png"
	"log"
	"os"
	"time"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

//go:generate go tool ptxgo blackhole.cu

const defaultTilt = 0.12

func draw(ctx context.Context, width int, tilt float32) (*image.RGBA, error) {
	height := width * 4 / 9
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	camera, disc := Camera{Distance: 30, Tilt: tilt, Zoom: 1.02}, Disc{Inner: 2.6, Outer: 13}
	return picture, Render(ctx, ptx.Tiles(width, height, 32, 4), camera, disc, picture.Pix, int32(width), int32(height))
}

func main() {
	out := flag.String("o", "blackhole.png", "the `file` to write")
	width := flag.Int("width", 900, "the picture's width in `pixels`")
	tilt := flag.Float64("tilt", defaultTilt, "the camera's `angle` above the disc, in radians")
	flag.Parse()

	start := time.Now()
	picture, err := draw(context.Background(), *width, float32(*tilt))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("traced %d rays in %v, for %s\n", len(picture.Pix)/4, time.Since(start).Round(time.Millisecond), *out)

	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(*out, file.Bytes(), 0o666); err != nil {
		log.Fatal(err)
	}
}
