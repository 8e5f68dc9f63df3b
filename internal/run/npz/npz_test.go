package npz

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.npz")
	arrays := []Array{{"x", "f4", []byte{1, 2, 3, 4, 5, 6, 7, 8}}, {"empty", "u1", nil}}
	if err := WriteFile(path, arrays); err != nil {
		t.Fatal(err)
	}
	archive, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range arrays {
		got, err := archive.Read(want.Name, want.Type, len(want.Data)/want.Type.Size())
		if err != nil || !bytes.Equal(got, want.Data) {
			t.Errorf("%s: got %v, %v; want %v", want.Name, got, err, want.Data)
		}
	}
	if err := archive.Close(); err != nil {
		t.Error(err)
	}
}

func TestDataBeyondTheShapeIsRefused(t *testing.T) {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	member, _ := w.Create("a.npy")
	_, err := member.Write(append(Array{Type: "u1", Data: make([]byte, 16)}.header(), make([]byte, 1<<20)...))
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	r, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := readMember(r.File[0], "u1", 16); !strings.Contains(fmt.Sprint(err), "more data than its shape") {
		t.Errorf("got error %v", err)
	}
}

func TestHeaders(t *testing.T) {
	for _, test := range []struct{ descr, fortran, shape, want string }{
		{"<f4", "False", "2, 3", "<nil>"},
		{"<f4", "True", "6, 1", "<nil>"},
		{"<f4", "True", "2, 3", "Fortran order"},
		{">f4", "False", "6,", `has dtype ">f4", want "<f4"`},
		{"<f8", "False", "3,", `has dtype "<f8"`},
		{"<f4", "False", "7,", "has 7 elements, want 6"},
		{"<f4", "False", "", "has 1 elements"},
		{"<f4", "False", "-6,", "malformed"},
	} {
		header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s), }", test.descr, test.fortran, test.shape)
		if err := checkHeader(header, "f4", 6); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: got %v, want %q", header, err, test.want)
		}
	}
}
