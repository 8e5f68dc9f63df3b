package gen

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An update brings a folder up to date.
type update struct {
	write  []output
	remove []string
}

// Write makes the folder dir hold the package's files, and removes those that an earlier run generated
// from the same inputs and that are no longer needed.
//
// It changes nothing if that would overwrite a file that ptxgo did not write or that came from another input,
// or give a package that cannot be built.
func (p *Package) Write(dir string) error {
	u, err := p.plan(dir)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	// Every file is whole before any takes its place. The go command ignores names that start with a dot.
	draft := func(f output) string { return filepath.Join(dir, fmt.Sprintf(".%s.%d", f.name, os.Getpid())) }
	for _, f := range u.write {
		err = cmp.Or(err, f.save(draft(f)))
	}
	for _, f := range u.write {
		if err == nil {
			err = os.Rename(draft(f), filepath.Join(dir, f.name))
		}
		if err != nil {
			_ = os.Remove(draft(f)) // It may never have been made.
		}
	}
	for _, name := range u.remove {
		if err == nil {
			err = os.Remove(filepath.Join(dir, name))
		}
	}
	return err
}

// Stale returns the names of the files in the folder dir that [Package.Write] would write or remove.
func (p *Package) Stale(dir string) ([]string, error) {
	u, err := p.plan(dir)
	names := u.remove
	for _, f := range u.write {
		names = append(names, f.name)
	}
	slices.Sort(names)
	return names, err
}

func (p *Package) plan(path string) (update, error) {
	dir, err := readFolder(path)
	if err != nil {
		return update{}, err
	}
	var u update
	outputs := slices.Clone(p.packed)
	for _, f := range p.Files {
		outputs = append(outputs, outputOf(f))
	}
	replaced, err := p.replaced(dir)
	if err != nil {
		return update{}, err
	}
	for _, old := range dir.files {
		switch needed := slices.ContainsFunc(outputs, func(f output) bool { return f.name == old.name }); {
		case !replaced[old.name] || !isGenerated(old.data):
			if !needed {
				err = p.checkNeighbour(path, old)
			}
		case needed:
			err = p.checkOverloads(old)
		default:
			u.remove = append(u.remove, old.name)
		}
		if err != nil {
			return update{}, err
		}
	}
	for _, f := range outputs {
		current, err := isCurrent(filepath.Join(path, f.name), f)
		if err != nil {
			return update{}, err
		}
		if !current {
			u.write = append(u.write, f)
		}
	}
	return u, nil
}

// isCurrent reports whether the file at path has f's text. It is an error if that is not ptxgo's to replace.
func isCurrent(path string, f output) (bool, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	old := bufio.NewReader(file)
	if opening, err := old.Peek(openingSize); err != nil && err != io.EOF {
		return false, err
	} else if !isGenerated(opening) {
		return false, fmt.Errorf("%s was not written by ptxgo; move it, or choose another name with -name", path)
	}
	return f.isIn(old), nil
}

// replaced returns the names of the files that belong to the package's modules, now or in an earlier run.
// It is an error if one of them is the output of another input.
func (p *Package) replaced(dir *folder) (map[string]bool, error) {
	names := map[string]bool{}
	claim := func(module string) {
		for _, suffix := range append(suffixes(), checkedSuffix) {
			names[module+suffix] = true
		}
	}
	for _, m := range p.modules {
		claim(m.Name)
		for _, old := range dir.files {
			name, ok := strings.CutSuffix(old.name, goSuffix)
			if !ok || !isGenerated(old.data) || name != m.Name && !m.origin.namesake(old.origin()) {
				continue
			}
			if err := m.checkReplaces(dir.path, old); err != nil {
				return nil, err
			}
			claim(name)
		}
	}
	return names, nil
}

// checkNeighbour reports if a file that stays in the folder cannot be built together with the package's.
func (p *Package) checkNeighbour(dir string, f oldFile) error {
	if err := f.checkBuilds(dir); err != nil {
		return err
	}
	path := filepath.Join(dir, f.name)
	if name := f.packageName(); name != "" && name != p.Name {
		return fmt.Errorf("%s is in package %s, not %s", path, name, p.Name)
	}
	taken := f.declarations()
	for _, m := range p.modules {
		for _, d := range m.Declarations() {
			if taken[d.Name] && !d.Method {
				return fmt.Errorf("%s already declares %s, the Go name of %s; %s", path, d.Name, d.What, d.Remedy)
			}
		}
	}
	return nil
}

// checkOverloads reports if a new overload would take away the name that a kernel had in an earlier run.
func (p *Package) checkOverloads(old oldFile) error {
	had := old.declarations()
	for _, m := range p.modules {
		for _, k := range m.Kernels {
			if _, kept := p.declared[k.PlainName]; had[k.PlainName] && !kept {
				return fmt.Errorf("%s now has overloads, which would rename %s in %s; say which keeps the name, as in -sig %s=%s",
					k.Declaration, k.PlainName, old.name, k.PlainName, k.Name)
			}
		}
	}
	return nil
}
