// Package runtime embeds the source of the packages below it, so that `ptxgo run` can build generated code offline.
// Programs that launch kernels import [github.com/ptxgo/ptxgo/runtime/ptx].
package runtime

import "embed"

// Source holds the folders abi, arith, board, callout, internal, ptx and sanitizer. A build needs only the files that do not end in _test.go.
//
//go:embed abi arith board callout internal ptx sanitizer
var Source embed.FS
