//go:build race

package ptx_test

const raceEnabled = true
