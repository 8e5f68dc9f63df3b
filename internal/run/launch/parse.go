package launch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ptxgo/ptxgo/internal/text"
)

// Read reads and checks the launch file at path.
func Read(path string) (*File, error) {
	data, err := text.ReadFile(path, MaxFileSize)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse parses and checks a launch file. The paths in it are relative to the folder of path.
func Parse(path string, data []byte) (*File, error) {
	data = pythonToken.ReplaceAllFunc(text.Decode(data), fromPython)
	f := &File{dir: filepath.Dir(path)}
	if offset, err := decode(data, f); offset > 0 {
		line := 1 + bytes.Count(data[:min(offset, int64(len(data)))-1], []byte("\n"))
		return nil, fmt.Errorf("%s:%d: %w", path, line, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := f.check(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// pythonToken matches strings too, so that nothing inside one is taken for a number.
var pythonToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity|\.[0-9][0-9eE+-]*`)

// fromPython mends the numbers that Python's json module writes: 4.0 where a count is meant, NaN and Infinity.
func fromPython(token []byte) []byte {
	switch {
	case string(bytes.TrimRight(token, "0")) == ".":
		return []byte(" ")
	case token[0] == '"' || token[0] == '.':
		return token
	}
	return fmt.Appendf(nil, "%q", token)
}

// decode is a strict [json.Unmarshal]. With an error it returns how many bytes precede the fault, if that is known.
func decode(data []byte, f *File) (int64, error) {
	var syntax *json.SyntaxError
	if err := json.Unmarshal(data, new(json.RawMessage)); errors.As(err, &syntax) {
		return syntax.Offset, err
	}
	tokens := keyChecker{Decoder: json.NewDecoder(bytes.NewReader(data))}
	tokens.UseNumber()
	if err := tokens.value(); err != nil {
		return tokens.InputOffset(), err
	}
	values := json.NewDecoder(bytes.NewReader(data))
	values.DisallowUnknownFields()
	err := values.Decode(f)
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		return mismatch.Offset, fmt.Errorf("%q cannot be the %s", mismatch.Field, mismatch.Value)
	}
	if err != nil {
		return 0, errors.New(strings.TrimPrefix(err.Error(), "json: "))
	}
	return 0, nil
}

// keyChecker refuses an object that repeats a key, of which encoding/json would keep the last. It also counts the objects.
type keyChecker struct {
	*json.Decoder
	objects int
}

// value reads one value.
func (d *keyChecker) value() error {
	open, err := d.Token()
	if _, nested := open.(json.Delim); !nested {
		return err
	}
	isObject := open == json.Delim('{')
	if isObject {
		if d.objects++; d.objects > maxObjects {
			return fmt.Errorf("more objects than the limit of %d", maxObjects)
		}
	}
	seen := map[json.Token]bool{}
	for d.More() {
		if isObject {
			key, err := d.Token()
			if err != nil {
				return err
			}
			if seen[key] {
				return fmt.Errorf("the key %q appears twice", key)
			}
			seen[key] = true
		}
		if err := d.value(); err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}
