package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// compilerEnv returns the variables that put real compilers behind the recorded ones,
// and PTXGO_BIN, a folder that has the programs of this test and no others.
func compilerEnv() []string {
	env := []string{"PTXGO_BIN=" + filepath.Dir(must(exec.LookPath("recorded-nvcc")))}
	for _, name := range []string{"PTXGO_TEST_NVCC", "PTXGO_TEST_CLANG", "PTXGO_TEST_RECORD"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	return env
}

// recordedCompiler is the programs recorded-nvcc and recorded-clang, which answer with what the real ones once wrote.
// If PTXGO_TEST_NVCC or PTXGO_TEST_CLANG names a real one, they run that, and PTXGO_TEST_RECORD=1 keeps its answers.
func recordedCompiler() {
	compiler := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(os.Args[0]), ".exe"), "recorded-")
	args, kind := os.Args[1:], "code"
	if slices.Contains(args, "-G") || slices.Contains(args, "-g") {
		kind = "debug"
	}
	after := func(flag string) string { return args[slices.Index(args, flag)+1] }
	source := args[len(args)-1]
	recording := filepath.Join(os.Getenv("ROOT"), "cmd/ptxgo/testdata/recorded", fmt.Sprintf("%s.%s.%s.ptx", filepath.Base(source), compiler, kind))
	dir := filepath.ToSlash(must(filepath.Abs(filepath.Dir(source))))

	if real := os.Getenv("PTXGO_TEST_" + strings.ToUpper(compiler)); real != "" {
		cmd := exec.Command(real, args...)
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
		check(cmd.Run())
		if _, err := os.Stat(recording); err != nil && os.Getenv("PTXGO_TEST_RECORD") != "" {
			text := strings.ReplaceAll(string(must(os.ReadFile(after("-o")))), `"`+dir, `"SOURCE`)
			text = regexp.MustCompile(`"/[^"]*/`).ReplaceAllString(text, `"/toolkit/`)
			check(os.WriteFile(recording, regexp.MustCompile(`(?m) +//.*$`).ReplaceAll([]byte(text), nil), 0o666))
		}
		return
	}
	text := strings.ReplaceAll(string(must(os.ReadFile(recording))), `"SOURCE`, `"`+dir)
	check(os.WriteFile(after("-o"), []byte(text), 0o666))
	if kind == "code" {
		headers := must(filepath.Glob(filepath.Join(filepath.Dir(source), "*.h")))
		rule := fmt.Sprintf("code.ptx : %s \\\n /toolkit/cuda_runtime.h \\\n /toolkit/crt/mma.h %s\n", source, strings.Join(headers, " "))
		check(os.WriteFile(after("-MF"), []byte(rule), 0o666))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
