//go:build !amd64 || purego

package cpu

func hasLanes() bool { return false }
