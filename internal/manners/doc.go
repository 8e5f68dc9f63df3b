// Package manners checks that endless kernels, generated in each plan, leave the rest of their process working.
// It has no code but its tests. The benchmark says how long they hold it up:
//
//	go test -run NONE -bench . -benchtime 21x ./internal/manners
package manners
