package launch

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sample = `{
  "ptx": "saxpy.ptx",
  "buffers": {"x": {"dtype": "f32", "count": 4, "pointers": [{"at": 8, "buffer": "x"}]}},
  "textures": {"t": {"buffer": "x", "filter": "linear"}},
  "launches": [{"kernel": "k", "grid": [4], "block": [2, 2], "args": [
    {"s16": -2}, {"u64": 18446744073709551615}, {"f32": 2.5}, {"f64": "-inf"},
    {"bytes": "01 ff"}, {"buffer": "x", "offset": 4}, {"texture": "t"}]}]
}`

func TestArguments(t *testing.T) {
	want := []string{"feff", "ffffffffffffffff", "00002040", "000000000000f0ff", "01ff", "", ""}
	for name, data := range map[string]string{
		"plain":        sample,
		"BOM and CRLF": "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"),
		"Python":       strings.NewReplacer(`"-inf"`, "-Infinity", "-2}", "-2.0}", "2.5", "25.0e-1").Replace(sample),
		"UTF-16":       "\xff\xfe" + strings.Join(strings.Split(sample, ""), "\x00") + "\x00",
	} {
		f, err := Parse("launch.json", []byte(data))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		var got []string
		for _, a := range f.Launches[0].Args {
			got = append(got, fmt.Sprintf("%x", a.Value()))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestErrors(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{`"saxpy.ptx",`, `"saxpy.ptx"`, "launch.json:3: invalid character"},
		{`"ptx": "saxpy.ptx",`, ``, `"ptx" must name`},
		{`"count": 4`, `"count": 4, "count": 5`, `launch.json:3: the key "count" appears twice`},
		{`"count": 4`, `"size": 4`, `unknown field "size"`},
		{`"count": 4`, `"count": -1`, "negative"},
		{`"f32", "count": 4`, `"f64", "count": 2147483647`, "past the limit of 8 GiB"},
		{`"f32", "count"`, `"float", "count"`, `dtype "float" is not one of`},
		{`"at": 8`, `"at": 13`, "a pointer at byte 13 does not fit"},
		{`"linear"`, `"cubic"`, `filter "cubic" is not one of`},
		{`[4]`, `[1, 1, 1, 1]`, "grid [1 1 1 1] must be up to three sizes"},
		{`"s16": -2`, `"u16": -2`, `launch.json:6: "launches.args.u16" cannot be the number -2`},
		{`"s16": -2`, `"s16": -2, "s32": 1`, "launch 1: argument 1: it must have exactly one of"},
		{`2.5`, `"n/a"`, `"n/a" is not a floating-point number`},
		{`"count": 4`, `"count": 4.05`, "cannot be the number 4.05"},
		{`2.5`, `1e39`, "too large for f32"},
		{`"x", "offset"`, `"y", "offset"`, `argument 6: there is no buffer "y"`},
		{`"texture": "t"`, `"texture": "u"`, `there is no texture "u"`},
		{`"texture": "t"`, `"surface": "t"`, `there is no surface "t"`},
		{`"texture": "t"`, `"tensor_map": "t"`, `there is no tensor map "t"`},
		{`"textures"`, `"surfaces": {"s": {"buffer": "x", "channels": 3}}, "textures"`, `surface "s": channels 3 is not one of`},
		{`"textures"`, `"tensor_maps": {"m": {"buffer": "y"}}, "textures"`, `tensor map "m": there is no buffer "y"`},
		{`"textures"`, `"link": ["saxpy.ptx"], "textures"`, `"link" must name further files`},
	} {
		_, err := Parse("launch.json", []byte(strings.Replace(sample, test.old, test.new, 1)))
		if !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("with %s: got error %v, want %q", test.new, err, test.want)
		}
	}
}

func TestLimits(t *testing.T) {
	buffers := func(last int) string {
		return fmt.Sprintf(`{"ptx": "k", "buffers": {"a": {"dtype": "u64", "count": 1073741823}, "b": {"dtype": "u8", "count": %d}}}`, last)
	}
	if _, err := Parse("launch.json", []byte(buffers(8))); err != nil && strconv.IntSize == 64 {
		t.Error(err)
	}
	for want, text := range map[string]string{
		"past the limit of 8 GiB":     buffers(9),
		"more objects than the limit": `{"launches": [{}` + strings.Repeat(",{}", maxObjects-1) + "]}",
		"exceeded max depth":          strings.Repeat("[", 100_000),
	} {
		if _, err := Parse("launch.json", []byte(text)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got error %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(sample))
	for _, part := range []string{
		`"buffers":{"a":{"dtype":"f64","count":1073741824.0},"b":{"dtype":"u8","count":0,"fill":255,"symbol":"s"}}`,
		`"buffers":{"a":{"dtype":"u8","count":8,"pointers":[{"at":4,"buffer":"a","offset":-1}]}}`,
		`"buffers":{"a":{"dtype":"f16","count":4}},"textures":{"t":{"buffer":"a","dims":[2,2],"channels":1,"address":"wrap","read":"element"}}`,
		`"link":["h"],"buffers":{"a":{"dtype":"u8"}},"surfaces":{"s":{"buffer":"a","reference":"r"}},"launches":[{"kernel":"k","grid":[1],"args":[{"surface":"s"}]}]`,
		`"buffers":{"a":{"dtype":"f32"}},"tensor_maps":{"m":{"buffer":"a","dims":[4,2],"strides":[16],"box":[4,1],"swizzle":32,"fill":"nan"}}`,
		`"launches":[{"kernel":"k","grid":[1,2,3],"cluster":[2],"shared":4,"cooperative":true}]`,
		`"launches":[{"kernel":"k","grid":[1],"args":[{"f32":NaN},{"f64":-Infinity},{"u8":1},{"s64":-1}]}]`,
		`"buffers":{"a":{"dtype":"u8"}},"launches":[{"kernel":"k","grid":[1],"args":[{"bytes":"00000000","pointers":[{"buffer":"a"}]}]}]`,
	} {
		f.Add([]byte(`{"ptx":"k",` + part + "}"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse("launch.json", data)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "launch.json:") {
				t.Errorf("the error does not name the file: %v", err)
			}
			return
		}
		total := int64(0)
		for _, b := range file.Buffers {
			if total += int64(b.Size()); b.Size() < 0 || total > MaxMemory {
				t.Fatalf("accepted %+v, past the limit", b)
			}
		}
		for _, l := range file.Launches {
			for _, a := range l.Args {
				if a.Value() == nil && a.Buffer+a.Texture+a.Surface+a.TensorMap == "" {
					t.Fatalf("accepted %+v, which passes nothing", a)
				}
			}
		}
	})
}
