//go:build !amd64 || purego

package cpu

func supported() Vectors { return None }
