// Package manners checks that kernels, generated in each plan, leave the rest of their process working, even endless or faulting ones,
// and that launches see of each other only what they should.
// It has no code but its tests. The benchmark says how long endless kernels hold it up:
//
//	go test -run NONE -bench . -benchtime 21x ./internal/test/manners
package manners
