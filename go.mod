module github.com/ptxgo/ptxgo

go 1.25.0

require (
	github.com/dave/jennifer v1.7.1
	github.com/google/go-cmp v0.7.0
)

require (
	github.com/google/pprof v0.0.0-20251114195745-4902fdda35c8
	github.com/ianlancetaylor/demangle v0.0.0-20260724033716-83e58baca724
	github.com/klauspost/compress v1.20.5
	github.com/pierrec/lz4/v4 v4.1.34
	github.com/rogpeppe/go-internal v1.16.0
	golang.org/x/sys v0.46.0
	golang.org/x/tools v0.46.0
)

tool github.com/ptxgo/ptxgo/cmd/ptxgo
