package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/gotooltest"
	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ptxgo": main, "recorded-nvcc": recordedCompiler, "recorded-clang": recordedCompiler})
}

// root returns the top of the checkout.
func root(t *testing.T) string {
	t.Helper()
	dir, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "testdata")); err != nil {
		t.Skip("this test needs a checkout")
	}
	return dir
}

// goEnv lets the go command work from its caches in new folders.
var goEnv = []string{"GOSUMDB=off", "GOWORK=off", "GOFLAGS=-mod=mod -trimpath -buildvcs=false"}

// TestScripts runs testdata/*.txtar, each in a module that uses the checkout at $ROOT.
func TestScripts(t *testing.T) {
	root := root(t)
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output() // for scripts that build ptxgo as a tool
	if err != nil {
		t.Fatal(err)
	}
	params := testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, "ROOT="+root, "GOPROXY=off", "GOMODCACHE="+strings.TrimSpace(string(modules))), goEnv...)
			env.Vars = append(env.Vars, compilerEnv()...)
			goMod := "module demo\n\ngo 1.25.0\n\nrequire github.com/ptxgo/ptxgo v0.0.0\n\nreplace github.com/ptxgo/ptxgo => " + root + "\n"
			return os.WriteFile(filepath.Join(env.WorkDir, "go.mod"), []byte(goMod), 0o666)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status, "keeps-api": keepsAPI},
	}
	if err := gotooltest.Setup(&params); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, params)
}

// status is the script command "status N PROGRAM ARGS...", which wants the program to exit with status N.
func status(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

var generateLine = regexp.MustCompile(`(?m)^//go:generate go tool ptxgo (.*?)\r?$`)

func TestExamplesAreCurrent(t *testing.T) {
	checked := 0
	for _, pattern := range []string{"examples/*/*.go", "examples/*/*/*.go"} {
		paths, _ := filepath.Glob(filepath.Join(root(t), pattern))
		for _, path := range paths {
			for _, line := range generateLine.FindAllStringSubmatch(readFile(t, path), -1) {
				checked++
				if output, err := shell(t, filepath.Dir(path), "ptxgo -check "+line[1]); err != nil {
					t.Errorf("%s: %srun go generate ./...", path, output)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no example has a go:generate line")
	}
}

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\r?\n(.*?)^```")

// TestREADME follows the README in a copy of the checkout. It runs each sh block, saves each go block
// as main.go, and wants each text block to have been printed.
func TestREADME(t *testing.T) {
	work := t.TempDir()
	script := "mkdir ptxgo; cd ptxgo; cp -R \"$ROOT\"/[!t]* .; export GOBIN=" + work + "/bin; PATH=$GOBIN:$PATH\n"
	var printed []string
	for _, block := range codeBlock.FindAllStringSubmatch(readFile(t, filepath.Join(root(t), "README.md")), -1) {
		switch language, text := block[1], block[2]; language {
		case "sh":
			script += strings.ReplaceAll(text, "go test ./...", ":") // That command is what runs this test.
		case "go":
			script += "cat >main.go <<'END'\n" + text + "END\n"
		default:
			printed = append(printed, text)
		}
	}
	output, err := shell(t, work, script)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, text := range printed {
		if !strings.Contains(output, text) {
			t.Errorf("the README shows\n%s\nbut the commands printed\n%s", text, output)
		}
	}
}

func shell(t *testing.T, dir, script string) (string, error) {
	t.Helper()
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("this test needs a shell")
	}
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(append(os.Environ(), "ROOT="+root(t)), goEnv...)
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
