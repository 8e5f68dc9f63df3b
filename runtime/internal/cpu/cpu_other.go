//go:build !amd64 || purego

package cpu

func supported() Features { return None }
