package casetest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/internal/run/launch"
)

// An expectation is expect.json.
type expectation struct {
	Tolerance map[string]tolerance
	Unordered []string
	Ignore    []string
	Stdout    string
	Fails     []string
}

type tolerance struct{ Rel, Abs float64 }

// Check compares the result with the answers in the case's folder, and returns what is wrong with it.
func (r *Result) Check() error {
	data, err := os.ReadFile(filepath.Join(r.Dir, "expect.json"))
	if err != nil {
		return err
	}
	var want expectation
	if err := json.Unmarshal(data, &want); err != nil {
		return err
	}
	return r.check(want, "expected.npz")
}

// Compare returns how the result differs from another run of the same case, which must not have failed.
func (r *Result) Compare(reference *Result) error {
	if !reference.live() {
		return fmt.Errorf("the reference failed: %w", errors.Join(reference.Err, errors.New(reference.Stderr)))
	}
	return r.check(expectation{Stdout: reference.Stdout}, reference.Output)
}

func (r *Result) check(want expectation, answers string) error {
	switch {
	case r.Err != nil:
		return r.Err
	case want.Fails != nil:
		return r.checkFailure(want.Fails)
	case r.Failed:
		return errors.New(strings.TrimSpace(r.Stderr))
	case !slices.Equal(slices.Sorted(strings.Lines(r.Stdout)), slices.Sorted(strings.Lines(want.Stdout))):
		return fmt.Errorf("printed %q, want %q", r.Stdout, want.Stdout)
	}
	return r.checkBuffers(want, answers)
}

func (r *Result) checkFailure(phrases []string) error {
	if !r.Failed {
		return fmt.Errorf("succeeded, want an error with %q", phrases)
	}
	// The name of the folder must not supply a phrase.
	message := strings.ReplaceAll(r.Stderr, r.Dir+string(filepath.Separator), "")
	for _, phrase := range phrases {
		if !strings.Contains(strings.ToLower(message), strings.ToLower(phrase)) || strings.Contains(message, "\ngoroutine ") {
			return fmt.Errorf("want an error with %q and no stack dump, got: %s", phrase, message)
		}
	}
	return nil
}

func (r *Result) checkBuffers(want expectation, answers string) error {
	file, err := launch.Read(filepath.Join(r.Dir, "launch.json"))
	if err != nil {
		return err
	}
	results, resultsErr := file.ReadArrays(r.Output)
	inputs, inputsErr := file.ReadArrays(file.Inputs)
	expected, err := file.ReadArrays(answers)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil // No buffer changes.
	}
	if err := errors.Join(resultsErr, inputsErr, err); err != nil {
		return err
	}
	var problems []error
	for _, name := range file.BufferNames() {
		if slices.Contains(want.Ignore, name) {
			continue
		}
		b := file.Buffers[name]
		answer := expected[name]
		if answer == nil {
			answer = inputs[name]
		}
		if answer == nil {
			answer = bytes.Repeat([]byte{b.Fill}, b.Size())
		}
		if results[name] == nil {
			return fmt.Errorf("the output lacks %s", name)
		}
		got, wanted := elements(b, results[name]), elements(b, answer)
		if slices.Contains(want.Unordered, name) {
			slices.Sort(got)
			slices.Sort(wanted)
		}
		problems = append(problems, compareElements(name, b.DType, got, wanted, want.Tolerance[name]))
	}
	return errors.Join(problems...)
}

// elements returns the bits of each element. Stored addresses, which differ between devices, become zero.
func elements(b launch.Buffer, data []byte) []uint64 {
	addressSize := 8
	if b.DType == "u32" {
		addressSize = 4
	}
	for _, p := range b.Pointers {
		clear(data[p.At:min(p.At+addressSize, len(data))])
	}
	bits := make([]uint64, 0, b.Count)
	for element := range slices.Chunk(data, b.DType.Size()) {
		var wide [8]byte
		copy(wide[:], element)
		bits = append(bits, binary.LittleEndian.Uint64(wide[:]))
	}
	return bits
}

func compareElements(name string, t launch.DType, got, want []uint64, limit tolerance) error {
	var wrong []int
	for i := range want {
		if got[i] != want[i] && !limit.accepts(number(t, got[i]), number(t, want[i])) {
			wrong = append(wrong, i)
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	i := wrong[0]
	return fmt.Errorf("%s[%d] = %#x (%g), want %#x (%g); %d of %d differ",
		name, i, got[i], number(t, got[i]), want[i], number(t, want[i]), len(wrong), len(want))
}

// accepts reports whether got may stand for want, though their bits differ.
func (t tolerance) accepts(got, want float64) bool {
	if math.IsNaN(want) {
		return math.IsNaN(got)
	}
	return t != tolerance{} && !math.IsInf(want, 0) && math.Abs(got-want) <= t.Abs+t.Rel*math.Abs(want)
}

func number(t launch.DType, bits uint64) float64 {
	switch t {
	case "f64":
		return math.Float64frombits(bits)
	case "f32":
		return float64(math.Float32frombits(uint32(bits)))
	case "bf16":
		return number("f32", bits<<16)
	case "f16":
		// Moved into the place of an f32's fields, all but the largest exponent is off by the difference in bias.
		wide := bits>>15<<31 | bits&0x7fff<<13
		if bits&0x7c00 == 0x7c00 {
			wide |= 0x7f800000
		}
		return math.Ldexp(number("f32", wide), 127-15)
	case "s8", "s16", "s32", "s64":
		spare := 64 - 8*t.Size()
		return float64(int64(bits<<spare) >> spare)
	}
	return float64(bits)
}
