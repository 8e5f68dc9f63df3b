package simt

import (
	"time"
	_ "unsafe" // for go:linkname
)

// nanotime is the monotonic clock behind package time, whose name Go has promised to keep.
// Unlike time.Now, it does not stand still in a testing/synctest bubble.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

var epoch = time.Now().UnixNano() - nanotime()

// Now reads the monotonic clock.
func Now() time.Duration { return time.Duration(nanotime()) }

// Clock returns %clock64 and %globaltimer: nanoseconds since 1970, which never go back while the process runs.
func (t *Thread) Clock(int) uint64 { return uint64(epoch + nanotime()) }
