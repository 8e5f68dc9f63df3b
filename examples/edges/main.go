// Edges draws some rings, finds their edges with a CUDA kernel, and writes the result as a PNG.
// filter.go shows ptxgo as the fallback of a program that prefers a GPU.
//
//	go run ./examples/edges -o edges.png
package main

import (
	"context"
	"errors"
	"flag"
	"image"
	"image/color"
	"image/png"
	"log"
	"math"
	"os"
)

func main() {
	path := flag.String("o", "edges.png", "the `file` to write")
	flag.Parse()
	if err := writeEdges(context.Background(), *path, rings(500, 300)); err != nil {
		log.Fatal(err)
	}
}

func writeEdges(ctx context.Context, path string, in *image.Gray) error {
	out, err := findEdges(ctx, withoutBinding, in)
	if err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(png.Encode(f, out), f.Close())
}

func rings(width, height int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			ring := int(math.Hypot(float64(x-width/2), float64(y-height/2))) / 25
			img.SetGray(x, y, color.Gray{Y: uint8(ring % 2 * 50)})
		}
	}
	return img
}
