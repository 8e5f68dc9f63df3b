//go:build !(amd64 || arm64) || purego

package cpu

func supported() Features { return None }
