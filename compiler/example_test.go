package compiler_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/ptxgo/ptxgo/compiler"
)

func ExampleCompile() {
	const source = `.version 8.0
.target sm_80
.entry meet() { bar.sync 0; }
.entry grow() { .reg .b32 top; stacksave.u32 top; }`

	module, err := compiler.Compile("barriers.ptx", []byte(source), compiler.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, kernel := range module.Kernels {
		fmt.Println(kernel.Name, kernel.Best())
	}
	// Output:
	// meet lanes
	// grow threads
}

func ExampleError() {
	const source = `.version 8.0
.target sm_80
.entry k() { bra END; }`

	_, err := compiler.Compile("k.ptx", []byte(source), compiler.Options{})
	var problem *compiler.Error
	if errors.As(err, &problem) {
		fmt.Println(problem.Kind == compiler.Invalid, problem.Pos.Line, problem.Pos.Column)
	}
	// Output: true 3 18
}
