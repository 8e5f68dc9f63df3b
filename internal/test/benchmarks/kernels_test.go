package benchmarks

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/internal/run"
	"github.com/ptxgo/ptxgo/internal/run/launch"
	"github.com/ptxgo/ptxgo/internal/run/npz"
)

// BenchmarkKernels times each launch file in testdata. Beside the time, it reports how many times
// faster that is than the same code on one core, and than the portable code.
func BenchmarkKernels(b *testing.B) {
	paths, err := filepath.Glob("testdata/*.json")
	check(b, err)
	for _, path := range paths {
		b.Run(strings.TrimSuffix(filepath.Base(path), ".json"), func(b *testing.B) {
			file := withInputs(b, path)
			lanes, portable := build(b, file, ""), build(b, file, "purego")
			var all, oneCore, inGo []float64
			for b.Loop() {
				all = append(all, timeOnce(b, lanes, file))
				oneCore = append(oneCore, timeOnce(b, lanes, file, "GOMAXPROCS=1"))
				inGo = append(inGo, timeOnce(b, portable, file))
			}
			b.ReportMetric(median(all), "ns/op")
			b.ReportMetric(median(oneCore)/median(all), "x-one-core")
			b.ReportMetric(median(inGo)/median(all), "x-portable")
		})
	}
}

const kernels = "kernels"

func build(b *testing.B, file, tags string) *run.Workspace {
	w := &run.Workspace{Dir: b.TempDir(), Tags: tags}
	check(b, w.Create())
	_, err := w.Generate(kernels, file, gen.Options{})
	check(b, err)
	check(b, w.Build(b.Context(), []string{kernels}))
	return w
}

// timeOnce returns the nanoseconds that a launch list takes once it is warm.
func timeOnce(b *testing.B, w *run.Workspace, file string, env ...string) (ns float64) {
	cmd := w.Command(b.Context(), kernels, "-bench", "1", file)
	cmd.Env = append(cmd.Environ(), env...)
	out, err := cmd.Output()
	check(b, err)
	_, err = fmt.Sscanf(string(out), "BenchmarkLaunch 1 %f ns/op", &ns)
	check(b, err)
	return ns
}

// withInputs returns the path of a copy of a launch file whose buffers start with seeded noise.
func withInputs(b *testing.B, path string) string {
	file, err := launch.Read(path)
	check(b, err)
	dir, rng := b.TempDir(), rand.New(rand.NewPCG(1, 1))
	var arrays []npz.Array
	for _, name := range file.BufferNames() {
		buffer := file.Buffers[name]
		arrays = append(arrays, npz.Array{Name: name, Type: buffer.DType.NumPy(), Data: noise(rng, buffer)})
	}
	check(b, npz.WriteFile(filepath.Join(dir, "inputs.npz"), arrays))
	file.Inputs = "inputs.npz"
	file.PTX, err = filepath.Abs(file.Path(file.PTX))
	check(b, err)
	text, err := json.Marshal(file)
	check(b, err)
	path = filepath.Join(dir, "launch.json")
	check(b, os.WriteFile(path, text, 0o666))
	return path
}

// noise gives floats below 1 and integers below 2^30. Signed ones rise, so that they can be searched.
func noise(rng *rand.Rand, buffer launch.Buffer) (data []byte) {
	const limit = 1 << 30
	for i := range buffer.Count {
		bits := rng.Uint64N(limit)
		switch buffer.DType {
		case "f32":
			bits = uint64(math.Float32bits(rng.Float32()))
		case "f64":
			bits = math.Float64bits(rng.Float64())
		case "s32":
			bits = uint64(i) * limit / uint64(buffer.Count)
		}
		data = binary.LittleEndian.AppendUint64(data, bits)[:len(data)+buffer.DType.Size()]
	}
	return data
}

func median(times []float64) float64 { return slices.Sorted(slices.Values(times))[len(times)/2] }

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
