package simt

// This file is the threads plan, in which each thread is a coroutine that runs until it must wait.

import (
	"iter"
	"runtime/debug"

	"github.com/ptxgo/ptxgo/runtime/board"
)

// coroutines runs the threads of one block.
type coroutines struct {
	lanes    []lane
	exchange *board.Exchange
	made     []*coroutine // by this launch
	idle     []*coroutine
	switches uint32
}

// lane is a thread that has a coroutine, from when it starts until it ends.
type lane struct {
	Thread
	warp      *warp
	coroutine *coroutine
}

// Wait stops the thread for a [board.Reason], with the key and the operands that this takes, and returns the result.
// The key of board.Lockstep is a number that rises along the order in which a function's lanes must run to meet again.
func (t *Thread) Wait(line int, reason, key, low, high uint32) uint32 {
	w, i := t.lane.warp, t.LaneID()
	at := stop{lanes: 1 << i, reason: board.Reason(reason), line: uint32(line)}
	if at.reason.IsBarrier() {
		at.key = key
	} else if at.reason == board.Lockstep { // lanes that are deeper in calls have yet to return to the others
		at.place = place(key) - place(t.depth)<<32
	}
	w.key[i], w.low[i], w.high[i] = key, low, high
	w.stop(&at)
	if !t.lane.coroutine.yield(false) {
		panic(stopped{})
	}
	return w.result[i]
}

func (c *coroutines) run(r *Runner) {
	s := &r.scheduler
	c.start(r)
	for s.liveWarps > 0 {
		before := c.switches
		for i := range s.warps {
			for w := &s.warps[i]; w.canRun(); {
				c.resume(w, w.ready.lowest())
			}
		}
		if c.switches == before {
			s.idle()
		}
	}
}

func (c *coroutines) start(r *Runner) {
	s, threads := &r.scheduler, int(r.thread.Ntid.Count())
	if c.exchange == nil {
		c.exchange = new(board.Exchange)
	}
	s.start(r, c.exchange)
	for i := range s.warps {
		s.warps[i].ready = s.warps[i].live
	}
	c.lanes = extended(c.lanes[:cap(c.lanes)], threads)[:threads]
	for i := range c.lanes {
		l := &c.lanes[i]
		l.Thread, l.warp, l.coroutine = r.thread, &s.warps[i/warpSize], nil
		l.Index, l.lane = uint32(i), l
	}
}

// resume runs a thread until it waits or ends.
func (c *coroutines) resume(w *warp, index int) {
	// A thread's own ticks are too rare to poll by when its warp shares each of them, as in a loop of shuffles.
	const switchesPerPoll = 256
	l := &c.lanes[int(w.first)+index]
	if c.switches++; c.switches%switchesPerPoll == 0 {
		l.runner.poll()
	}
	if l.coroutine == nil {
		l.coroutine = c.take(l.runner.launch.Kernel.Run)
		l.coroutine.thread = &l.Thread
	}
	w.resume(1 << index)
	if ended, _ := l.coroutine.next(); ended {
		c.idle = append(c.idle, l.coroutine)
		w.exit(1 << index)
	}
}

// coroutine runs one thread after another.
type coroutine struct {
	thread  *Thread
	next    func() (ended, ok bool)
	yield   func(ended bool) bool
	stop    func()
	closing bool
}

func (c *coroutines) take(run func(*Thread)) *coroutine {
	if n := len(c.idle) - 1; n >= 0 {
		free := c.idle[n]
		c.idle = c.idle[:n]
		return free
	}
	fresh := new(coroutine)
	fresh.next, fresh.stop = iter.Pull(func(yield func(bool) bool) {
		defer func() {
			if fresh.closing {
				_ = recover() // the panic of Wait; any other passes through next to the runner
			}
		}()
		debug.SetPanicOnFault(true)
		fresh.yield = yield
		for more := true; more; more = yield(true) {
			run(fresh.thread)
		}
	})
	c.made = append(c.made, fresh)
	return fresh
}

// close ends the coroutines. They do not outlast a launch, because the next may come from
// a goroutine that is locked to another thread, and resuming them from there is fatal.
func (c *coroutines) close() {
	for _, made := range c.made {
		made.closing = true
		made.stop()
	}
	clear(c.lanes)
	c.lanes, c.made, c.idle = c.lanes[:0], nil, nil
}
