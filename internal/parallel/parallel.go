// Package parallel spreads the independent parts of a compilation over the processors.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// Map returns f of each item, in order. If calls panic, so does Map, as the first item's call did.
func Map[T, R any](items []T, f func(T) R) []R { return mapOf(len(items), items, f) }

func mapOf[T, R any](most int, items []T, f func(T) R) []R {
	results := make([]R, len(items))
	if len(items) == 1 { // which keeps the stack of a panic
		results[0] = f(items[0])
		return results
	}
	failures := make([]any, len(items))
	call := func(i int64) {
		defer func() { failures[i] = recover() }()
		results[i] = f(items[i])
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(most, len(items), runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(items)); i = next.Add(1) - 1 {
				call(i)
			}
		})
	}
	workers.Wait()
	for _, failure := range failures {
		if failure != nil {
			panic(failure)
		}
	}
	return results
}

// EachOf is Map for work that has no result, and of which only so much may be under way at once.
func EachOf[T any](most int, items []T, work func(T)) {
	mapOf(most, items, func(item T) struct{} {
		work(item)
		return struct{}{}
	})
}
