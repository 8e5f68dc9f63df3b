// Package benchmarks times whole kernels, as users build and launch them. It has no code but its benchmarks:
//
//	go test -bench . -benchtime 9x ./internal/test/benchmarks
package benchmarks
