package gen

import (
	"bufio"
	"bytes"
	"cmp"
	"iter"
	"os"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A module's text can be a hundred times the size of the code that is being worked on, and nothing may be written
// until all of it is known to be good. So it waits in memory, packed, which takes about a tenth of the room.

// An output is a file whose text comes in pieces.
type output struct {
	name   string
	pieces iter.Seq[[]byte] // each is valid only until the next
}

// packed is compressed text.
type packed []byte

// The options are valid, so neither of these can fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<17), zstd.WithEncoderConcurrency(2))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return decoder
	})
)

func pack(texts ...[]byte) packed {
	return bytes.Clone(packer().EncodeAll(slices.Concat(texts...), nil))
}

func packedOutput(name string, pieces ...packed) output {
	return output{name, func(yield func([]byte) bool) {
		var text []byte
		for _, piece := range pieces {
			var err error
			if text, err = unpacker().DecodeAll(piece, text[:0]); err != nil {
				panic(err) // It is what pack made.
			}
			if !yield(text) {
				return
			}
		}
	}}
}

func outputOf(f File) output { return output{f.Name, slices.Values([][]byte{f.Data})} }

func (o output) file() File {
	f := File{Name: o.name}
	for piece := range o.pieces {
		f.Data = append(f.Data, piece...)
	}
	return f
}

func (o output) save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	for piece := range o.pieces {
		if _, err = file.Write(piece); err != nil {
			break
		}
	}
	return cmp.Or(err, file.Close())
}

// isIn reports whether r holds just o's text. Git may have changed the ends of its lines.
func (o output) isIn(r *bufio.Reader) bool {
	for piece := range o.pieces {
		for _, want := range piece {
			got, err := r.ReadByte()
			if got == '\r' && want == '\n' {
				got, err = r.ReadByte()
			}
			if err != nil || got != want {
				return false
			}
		}
	}
	_, err := r.ReadByte()
	return err != nil
}
