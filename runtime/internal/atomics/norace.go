//go:build !race

package atomics

const raceDetector = false
