package cuda

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/internal/text"
)

// Compile compiles the CUDA source at path. It returns PTX that [Read] accepts, and any warnings from the compiler.
func Compile(path string, opts Options) (ptx []byte, warnings string, err error) {
	c, err := opts.find()
	if err != nil {
		return nil, "", err
	}
	work, err := os.MkdirTemp("", "ptxgo-cuda")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(work) //nolint:errcheck // What is left there does no harm.
	flags, rule := c.flags(opts), filepath.Join(work, "rule")
	code, warnings, err := c.run(path, filepath.Join(work, "code.ptx"), c.code, flags, []string{"-MMD", "-MF", rule})
	if err != nil {
		return nil, "", err
	}
	debug, _, err := c.run(path, filepath.Join(work, "debug.ptx"), flags, c.debug)
	if err != nil {
		return nil, "", fmt.Errorf("when asked for debug information, %w", err)
	}
	prerequisites, err := os.ReadFile(rule)
	if err != nil {
		return nil, "", err
	}
	u := &Unit{Build: Build{Compiler: programName(c.path), Flags: flags}}
	sources, err := u.readSources(absolute(path), userHeaders(string(prerequisites)))
	if err != nil {
		return nil, "", err
	}
	code = withShortPaths([]byte(withoutID(code)(string(code))), filepath.Dir(absolute(path)))
	if err := u.describe(code, debug, sources); err != nil {
		return nil, "", fmt.Errorf("cannot read the debug information from %s: %w", u.Compiler, err)
	}
	return u.appendRecord(code), warnings, nil
}

var ruleWord = regexp.MustCompile(`(?:\\ |[^\s\\]|\\[^\s])+`)

// userHeaders returns the files in a make rule, but for those of the toolkit, which nvcc lists too.
func userHeaders(rule string) (paths []string) {
	_, rule, _ = strings.Cut(rule, ": ")
	unescaped := strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$")
	for _, word := range ruleWord.FindAllString(rule, -1) {
		paths = append(paths, absolute(unescaped.Replace(word)))
	}
	if i := slices.IndexFunc(paths, func(p string) bool { return filepath.Base(p) == "cuda_runtime.h" }); i >= 0 {
		toolkit := filepath.Dir(paths[i]) + string(filepath.Separator)
		paths = slices.DeleteFunc(paths, func(p string) bool { return strings.HasPrefix(p, toolkit) })
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// readSources notes the files that u is made from, and returns the lines of each by its absolute path.
func (u *Unit) readSources(source string, headers []string) (map[string][]string, error) {
	sources := map[string][]string{}
	for _, path := range append([]string{source}, headers...) {
		if sources[path] != nil {
			continue
		}
		src, err := readSource(path)
		if err != nil {
			return nil, err
		}
		sources[path] = strings.Split(string(src), "\n")
		if way, err := filepath.Rel(filepath.Dir(source), path); err == nil {
			path = way
		}
		u.Files = append(u.Files, File{filepath.ToSlash(path), digest(src)})
		for _, match := range inlineNamespace.FindAllSubmatch(src, -1) {
			u.Inline = append(u.Inline, string(match[1]))
		}
	}
	slices.Sort(u.Inline)
	u.Inline = slices.Compact(u.Inline)
	return sources, nil
}

// readSource returns the text of a file, whichever line ends Git has given it.
func readSource(path string) ([]byte, error) {
	const limit = 1 << 30
	data, err := text.ReadFile(path, limit)
	return bytes.ReplaceAll(text.Decode(data), []byte("\r\n"), []byte("\n")), err
}

func digest(src []byte) string { return fmt.Sprintf("%x", sha256.Sum256(src)) }

// definedSymbol matches the line that defines a kernel or a module variable.
var definedSymbol = regexp.MustCompile(`(?m)^(?:\.(?:visible|weak|common)\s+)?\.(?:entry|global|const)(?:\s+(?:\.\S+|\d+))*\s+([\w$]+)`)

// describe adds to u what the PTX in debug says of the kernels and variables in code.
func (u *Unit) describe(code, debug []byte, sources map[string][]string) error {
	var symbols []string
	seen := map[string]bool{}
	for _, match := range definedSymbol.FindAllSubmatch(code, -1) {
		if symbol := string(match[1]); !seen[symbol] && !strings.HasPrefix(symbol, "_ZZ") { // Those are within functions.
			symbols, seen[symbol] = append(symbols, symbol), true
		}
	}
	if len(symbols) == 0 {
		return nil
	}
	data, err := debugInfo(debug)
	if err != nil {
		return err
	}
	files := map[int64][]string{}
	for _, match := range filePattern.FindAllSubmatch(debug, -1) {
		index, path := fileDirective(match)
		files[index] = sources[path]
	}
	return u.readDeclarations(data, symbols, withoutID(debug), files)
}

// Stale says why u is not what compiling the source at path with these options would give, or returns "".
func (u *Unit) Stale(path string, opts Options) string {
	d := nvcc
	if strings.Contains(u.Compiler, "clang") {
		d = clang
	}
	if opts.Compiler != "" && programName(opts.Compiler) != u.Compiler {
		return "it was made by " + u.Compiler
	}
	if !slices.Equal(d.flags(opts), u.Flags) {
		return "it was made with the flags " + strings.Join(u.Flags, " ")
	}
	if u.Files[0].Path != filepath.Base(path) {
		return "it was made from " + u.Files[0].Path
	}
	for _, f := range u.Files {
		name := filepath.FromSlash(f.Path)
		if !filepath.IsAbs(name) {
			name = filepath.Join(filepath.Dir(absolute(path)), name)
		}
		if src, err := readSource(name); err != nil {
			return f.Path + " cannot be read"
		} else if digest(src) != f.Digest {
			return f.Path + " has changed"
		}
	}
	return ""
}
