package gen

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// stages follows one module through the compiler, for [Options.Keep] and [Options.Progress].
//
// It saves NAME/FUNCTION/NN-PASS.ssa after each pass.
type stages struct {
	opts       *Options
	file, name string

	mu      sync.Mutex
	folders map[string]*stageDir
	err     error
}

type stageDir struct {
	name   string
	passes int
}

func newStages(opts *Options, file, name string) *stages {
	return &stages{opts: opts, file: file, name: name, folders: map[string]*stageDir{}}
}

func (s *stages) trace(pass string, f *ssa.Func) {
	const maxFolderName = 100 // Mangled names outgrow what a file system allows.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opts.progress("%s: %s: %s", s.file, f.Name, pass)
	if s.opts.Keep == "" {
		return
	}
	dir := s.folders[f.Name]
	if dir == nil {
		dir = &stageDir{name: fileSafe(f.Name)}
		if dir.name != f.Name || len(dir.name) > maxFolderName {
			dir.name = fmt.Sprintf("%.*s.%d", maxFolderName, dir.name, len(s.folders))
		}
		s.folders[f.Name] = dir
	}
	dir.passes++
	s.err = cmp.Or(s.err, keep(s.opts, filepath.Join(s.name, dir.name, fmt.Sprintf("%02d-%s.ssa", dir.passes, fileSafe(pass))), []byte(f.Text())))
}

// keep saves a file under [Options.Keep].
func keep(opts *Options, name string, data []byte) error {
	path := filepath.Join(opts.Keep, name)
	return cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666))
}
