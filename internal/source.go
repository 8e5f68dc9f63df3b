// Package internal holds the source of the packages that `ptxgo run` compiles into the programs that it builds.
package internal

import "embed"

// DriverSource is package driver, and the packages beside it that it imports.
//
//go:embed run/driver/*.go run/launch/*.go run/npz/*.go text/*.go
var DriverSource embed.FS
