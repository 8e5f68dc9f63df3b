package compiler_test

import (
	"fmt"
	"log"

	"github.com/ptxgo/ptxgo/compiler"
)

func ExampleCompile() {
	const source = `.version 8.0
.target sm_80
.entry meet() { bar.sync 0; }
.entry pair() { bar.sync 1, 64; }`

	module, err := compiler.Compile("barriers.ptx", []byte(source), compiler.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, kernel := range module.Kernels {
		fmt.Println(kernel.Name, kernel.Best())
	}
	// Output:
	// meet lanes
	// pair threads
}
