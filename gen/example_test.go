package gen_test

import (
	"fmt"
	"log"
	"os"

	"github.com/ptxgo/ptxgo/gen"
)

const source = `
.version 8.0
.target sm_80
.address_size 64
.entry clear_first(.param .u64 values) {
	.reg .b64 %address;
	ld.param.u64 %address, [values];
	st.global.f32 [%address], 0.0;
}`

func ExampleGenerate() {
	input := gen.Input{Name: "clear.ptx", Data: []byte(source)}
	pkg, err := gen.Generate([]gen.Input{input}, gen.Options{Package: "vectors"})
	if err != nil {
		log.Fatal(err)
	}
	for _, file := range pkg.Files {
		fmt.Println(file.Name)
	}
	// Output:
	// clear_ptx.go
	// clear_ptx_amd64.go
	// clear_ptx_amd64.s
	// clear_ptx_arm64.go
	// clear_ptx_arm64.s
}

func ExamplePackage_Write() {
	pkg, err := gen.Generate([]gen.Input{{Name: "clear.ptx", Data: []byte(source)}}, gen.Options{
		Signatures: []string{"Clear=clear_first(values []float32)"},
		Plan:       gen.Loops, // no assembly
	})
	if err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "kernels")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(pkg.Stale(dir))
	fmt.Println(pkg.Write(dir))
	fmt.Println(pkg.Stale(dir))
	_ = os.RemoveAll(dir)
	// Output:
	// [clear_ptx.go] <nil>
	// <nil>
	// [] <nil>
}

func ExampleDescribe() {
	kernels, err := gen.Describe([]gen.Input{{Name: "clear.ptx", Data: []byte(source)}}, gen.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(kernels[0].Signature, kernels[0].Plan)
	// Output: ClearFirst=clear_first(p0 []float32) lanes
}
