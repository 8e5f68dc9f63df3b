package text

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDecode(t *testing.T) {
	for _, data := range []string{"é\nb", "\ufeffé\nb", "é\rb", "\xff\xfe\xe9\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b"} {
		if got := string(Decode([]byte(data))); got != "é\nb" {
			t.Errorf("Decode(%q) = %q", data, got)
		}
	}
}

func TestLimit(t *testing.T) {
	const limit = 1 << 20
	if data, err := ReadAll("input", strings.NewReader(strings.Repeat("x", limit)), limit); err != nil || len(data) != limit {
		t.Errorf("at the limit: got %d bytes and %v", len(data), err)
	}
	_, err := ReadAll("input", strings.NewReader(strings.Repeat("x", limit+1)), limit)
	if want := "input: larger than the limit of 1 MiB"; err == nil || err.Error() != want {
		t.Errorf("past the limit: got %v, want %s", err, want)
	}
}

func TestFileLimit(t *testing.T) {
	const content = "0123456789"
	path := filepath.Join(t.TempDir(), "a")
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	if data, err := ReadFile(path, 10); err != nil || string(data) != content {
		t.Errorf("at the limit: got %q and %v", data, err)
	}
	if _, err := ReadFile(path, 9); err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("past the limit: got %v", err)
	}
}
