package backend_test

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// trial is a function, and the frames on which to hold its assembly against the interpreter.
type trial struct {
	f      *ssa.Func
	unit   unit
	frames [][]byte

	callOuts []ssa.CallOut
}

type job struct {
	Function, Spill, VectorBytes int
	Sites                        string
	Frames                       [][]byte
}

func (tr trial) compile(symbol string) backend.Function {
	return platformOf(tr.unit).targets[ssa.Unit(tr.unit)].Compile(tr.f, symbol, backend.Options{Verify: true})
}

func (tr trial) sites(f backend.Function) (text string) {
	for _, site := range f.Sites {
		c := &tr.callOuts[site.CallOut]
		text += callout.Format(site.CallOut, int(c.Pos.Line), c.Places(site)) + "\n"
	}
	return text
}

// runTrials assembles all the trials into one program, which must pass go vet, and checks what it does.
func runTrials(t *testing.T, trials []trial) {
	t.Helper()
	var functions []backend.Function
	var jobs []job
	var stubs, table string
	for i, trial := range trials {
		if err := ssa.Verify(trial.f); err != nil {
			t.Fatal(err)
		}
		symbol := fmt.Sprint("f", i)
		functions = append(functions, trial.compile(symbol))
		jobs = append(jobs, job{i, functions[i].Spill, trial.unit.VectorBytes, trial.sites(functions[i]), trial.frames})
		stubs += "func " + symbol + "(frame unsafe.Pointer)\n"
		table += symbol + ","
	}
	runner, err := os.ReadFile("testdata/runner.go.txt")
	if err != nil {
		t.Fatal(err)
	}
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	p := platformOf(trials[0].unit)
	done := execute(t, p.goarch, jobs, map[string]string{
		"go.mod":      "module runner\ngo 1.25.0\nrequire github.com/ptxgo/ptxgo v0.0.0\nreplace github.com/ptxgo/ptxgo => " + strconv.Quote(root) + "\n",
		"main.go":     string(runner) + stubs + "var functions = []func(unsafe.Pointer){" + table + "}\n",
		"functions.s": string(p.file("Trials.", functions...)),
		"scramble.s":  "TEXT ·scramble(SB), $0-0\n" + p.scramble(trials[0].unit) + "\tRET\n",
	})
	failures := 0
	for i, trial := range trials {
		if difference := trial.compare(done[i].Frames); difference != "" {
			t.Errorf("%s\n%.2000s\n%.2000s", difference, trial.f.Text(), p.file("", functions[i]))
			if failures++; failures == 5 {
				t.FailNow()
			}
		}
	}
}

func execute(t *testing.T, goarch string, jobs []job, files map[string]string) (done []job) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	var in, out bytes.Buffer
	if err := gob.NewEncoder(&in).Encode(jobs); err != nil {
		t.Fatal(err)
	}
	for _, verb := range []string{"run", "vet"} {
		var complaints bytes.Buffer
		cmd := exec.Command("go", verb, ".")
		cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = dir, &in, &out, &complaints
		cmd.Env = append(os.Environ(), "GOFLAGS=-mod=mod", "GOWORK=off", "GOARCH="+goarch)
		if err := cmd.Run(); err != nil {
			t.Fatalf("go %s: %v\n%.3000s", verb, err, &complaints)
		}
	}
	if err := gob.NewDecoder(&out).Decode(&done); err != nil {
		t.Fatal(err)
	}
	return done
}

// compare describes the first way in which got differs from what the interpreter leaves in the frames.
func (tr trial) compare(got [][]byte) string {
	for i, frame := range tr.frames {
		m := machine{frame: slices.Clone(frame)}
		m.run(tr.f)
		m.forgiveNaNs(got[i])
		copy(got[i][handed:outputs], m.frame[handed:])
		for at := 0; at < len(frame); at += 8 {
			if want := m.frame[at : at+8]; !bytes.Equal(got[i][at:at+8], want) {
				return fmt.Sprintf("%s: frame %d at %d has %x, want %x", tr.f, i, at, got[i][at:at+8], want)
			}
		}
	}
	return ""
}
