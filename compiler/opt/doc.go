// Package opt holds the passes that make a function faster without changing what it does.
// Each leaves its function tidy. None deletes, moves or speculates an access that may fault.
//
// [Fold], [CSE], [LICM], [SimplifyFlow], [Sink] and [ReduceStrength] take thread, block and lanes functions alike.
// The rest take thread functions, before the guard pass.
package opt
