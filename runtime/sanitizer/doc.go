// Package sanitizer finds data races, uses of memory that was never written, accesses that stray into a neighbouring
// variable, and ill-formed collectives. The checked code that `ptxgo -sanitize` generates calls it before each access
// and after each synchronisation. Programs have no use for it, and an ordinary build does not link it.
//
// A race is two conflicting accesses that PTX's causality order does not relate, whichever ran first. As in FastTrack
// (Flanagan and Freund, 2009), each access leaves a [record] of its thread and time in shadow memory, and each thread
// has a vector [clock] of what it is ordered after. Three things make that affordable for a million threads:
//
//   - The threads of a block share one counter of time. A barrier of a whole block or warp then only raises a floor,
//     below which all their accesses are ordered, and most kernels never make a clock.
//   - Clocks are immutable trees over blocks, warps and lanes, which share what they have in common.
//   - Where all order comes from such barriers, any set of accesses has the same races as its two members that
//     are furthest apart (Mellor-Crummey, 1991). The rest are kept only for kernels that order threads in other ways.
//
// One goroutine runs a checked launch, so nothing here is locked, and a run repeats exactly.
package sanitizer
