package gen_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/ptxgo/ptxgo/gen"
)

// payloads try to leave a comment or a string, in Go and in assembly.
var payloads = []string{
	"\n//go:generate evil", "\r//go:generate evil", "\u2028//go:generate evil", "\u0085//line evil:1", "\n#include \"evil\"",
	"*/ evil /*", "\" + evil + \"", "` + evil + `", "evil\\", "\x00evil\x00", "\xffevil", "\ufeffevil", "\u202eevil", "%!evil %s",
}

const hostileModule = `.version 8.0
.target sm_80
.address_size 64
.file 1 "%s"
.global .u32 %[2]s_var;
.entry %[2]s(.param .u64 %[2]s_param) {
	.reg .b64 %%rd;
	.reg .pred %%p;
	.loc 1 2 3
	ld.param.u64 %%rd, [%[2]s_param];
%[2]s_label:
	st.global.u64 [%%rd], %%rd;
	ld.global.u64 %%rd, [%[2]s_var];
	setp.ne.u64 %%p, %%rd, 0;
	@%%p bra %[2]s_label;
}`

// TestInputStaysText puts each payload wherever text from the input can reach a generated file.
func TestInputStaysText(t *testing.T) {
	type request struct {
		input, file, kernel string
		opts                gen.Options
	}
	places := map[string]func(*request, string){
		"input's name":     func(r *request, text string) { r.input = "k" + strings.ReplaceAll(text, "/", "\\") + ".ptx" },
		"module's name":    func(r *request, text string) { r.opts.Name = text },
		"package's name":   func(r *request, text string) { r.opts.Package = "p" + text },
		".file":            func(r *request, text string) { r.file = text },
		"escaped .file":    func(r *request, text string) { r.file = strings.Trim(fmt.Sprintf("%q", text), `"`) },
		"kernel's name":    func(r *request, text string) { r.kernel = "k" + text },
		"mangled name":     func(r *request, text string) { r.kernel = fmt.Sprintf("_Z%d%sPv", len(text)+1, "k"+text) },
		"Go name":          func(r *request, text string) { r.opts.Signatures = []string{"K" + text + "=k"} },
		"parameter's name": func(r *request, text string) { r.opts.Signatures = []string{"k(p" + text + " []byte)"} },
		"parameter's type": func(r *request, text string) { r.opts.Signatures = []string{"k(p []byte /*" + text + "*/)"} },
	}
	// Each of the other places is a name, whose syntax refuses most payloads.
	takesAll := map[string]bool{"input's name": true, "module's name": true}
	for place, put := range places {
		for _, payload := range payloads {
			r := request{input: "k.ptx", file: "k.cu", kernel: "k"}
			put(&r, payload)
			pkg, err := gen.Generate([]gen.Input{{Name: r.input, Data: fmt.Appendf(nil, hostileModule, r.file, r.kernel)}}, r.opts)
			if err == nil {
				err = checkText(pkg)
			} else if !takesAll[place] && !strings.Contains(err.Error(), "internal error") {
				continue
			}
			if err != nil {
				t.Errorf("%q as the %s: %v", payload, place, err)
			}
		}
	}
}

var (
	directive    = regexp.MustCompile(`^\s*(//(go:|line |export |\s*\+build)|/\*|#)`)
	ownDirective = regexp.MustCompile(`^(//go:build (amd64|arm64 && go1\.27) && !purego|#include "textflag.h"|#define [A-Z]+\(.*|\t#(ifdef GOARM64_LSE|else|endif))$|^//ptxgo:shared \w+ \w+$`)
	safeFileName = regexp.MustCompile(`^[A-Za-z0-9][\w-]*\.(go|s)$`)
)

func checkText(pkg *gen.Package) error {
	isHidden := func(r rune) bool { return r != '\t' && !unicode.IsPrint(r) }
	for _, file := range pkg.Files {
		if !safeFileName.MatchString(file.Name) {
			return fmt.Errorf("a file is called %q", file.Name)
		}
		for line := range strings.SplitSeq(string(file.Data), "\n") {
			code, _, _ := strings.Cut(line, "//")
			if directive.MatchString(line) && !ownDirective.MatchString(line) || !utf8.ValidString(line) ||
				strings.ContainsFunc(line, isHidden) || strings.HasSuffix(file.Name, ".s") && strings.Contains(code, "evil") && !strings.HasPrefix(code, "TEXT ·_") {
				return fmt.Errorf("%s has the line %q", file.Name, line)
			}
		}
	}
	return typeCheck(pkg)
}

// A parameter may have any name, even one that the body of its function needs.
func TestParametersHideNothing(t *testing.T) {
	for name := range strings.FieldsSeq("ctx config module err ptx context error any uint32 K KModule DefaultKModule") {
		src := ".version 8.0\n.target sm_80\n.address_size 64\n.entry k(.param .u64 a, .param .u32 b) { ret; }"
		pkg, err := gen.Generate([]gen.Input{{Name: "k.ptx", Data: []byte(src)}}, gen.Options{Signatures: []string{"k(" + name + " []byte, 7)"}})
		if err == nil {
			err = typeCheck(pkg)
		}
		if err != nil {
			t.Errorf("a parameter called %s: %v", name, err)
		}
	}
}
