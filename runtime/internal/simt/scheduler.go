package simt

import (
	"iter"
	"math/bits"
	"runtime/debug"
	"slices"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// This file is the threads plan: each thread is a coroutine that runs until it must wait.
//
// The block goes round its warps. A warp runs its ready lanes, and then lets the ones that are
// waiting to converge go on, the earliest site first, until every lane waits for something outside
// the warp or is spinning. Spinners try again in the next round, after other blocks have had a turn.
// A round in which nothing can run is a deadlock.

// stragglerTurns is how many turns of a loop that may spin a warp waits for, before its other lanes go
// on alone. A compare-and-swap loop ends within 32; a lane that waits for its neighbours never would.
const stragglerTurns = 40

// laneSet has a bit for each lane of a warp.
type laneSet uint32

// all yields the lanes in s, the lowest first.
func (s laneSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(s.lowest()); s &= s - 1 {
		}
	}
}

func (s laneSet) lowest() int { return bits.TrailingZeros32(uint32(s)) }

// scheduler runs the threads of one block.
type scheduler struct {
	runner    *Runner
	lanes     []lane
	warps     []warp
	liveWarps uint32
	barriers  [barrierCount]barrier
	turns     uint32 // that lanes have had

	coroutines []*coroutine // all that this launch has made
	idle       []*coroutine
}

// warp sorts its live lanes by what they are doing. A lane that is in none of the sets is running.
type warp struct {
	scheduler *scheduler
	lanes     []lane

	live, ready laneSet
	spinning    laneSet
	converging  laneSet
	meeting     laneSet               // at a collective
	arriving    [barrierCount]laneSet // at a barrier, where the rest of the warp has yet to come
	waiting     [barrierCount]laneSet // at a barrier, for other warps
}

// lane is a thread, and what it is waiting for.
type lane struct {
	Thread
	warp      *warp
	bit       laneSet
	coroutine *coroutine

	line    int
	site    int
	meeting meeting
	arrival arrival
	awaited uint64 // the phase of the cluster's barrier that it has arrived for, or 0
	operand uint64
	result  uint32
}

func (s *scheduler) run(r *Runner) {
	s.start(r)
	for s.liveWarps > 0 {
		ran, spinning := false, false
		for i := range s.warps {
			w := &s.warps[i]
			ran = w.run() || ran
			spinning = spinning || w.spinning != 0
		}
		switch {
		case spinning:
			r.wait(r.progressed)
			r.progressed = false
		case ran:
			r.poll()
		case !r.cluster.holds(s) || !r.stall():
			s.deadlock()
		}
	}
}

func (s *scheduler) start(r *Runner) {
	threads := int(r.thread.Ntid.Count())
	warps := (threads + warpSize - 1) / warpSize
	if threads > cap(s.lanes) {
		s.lanes, s.warps = make([]lane, threads), make([]warp, warps)
	}
	s.runner, s.lanes, s.warps, s.liveWarps = r, s.lanes[:threads], s.warps[:warps], uint32(warps)
	clear(s.barriers[:])
	if r.member == nil {
		r.cluster.start(r.launch)
	}
	for i := range s.warps {
		lanes := s.lanes[i*warpSize : min((i+1)*warpSize, threads)]
		all := laneSet(uint64(1)<<len(lanes) - 1)
		s.warps[i] = warp{scheduler: s, lanes: lanes, live: all, ready: all}
	}
	for i := range s.lanes {
		l := &s.lanes[i]
		l.Thread, l.warp, l.bit, l.coroutine = r.thread, &s.warps[i/warpSize], 1<<(i%warpSize), nil
		l.Index, l.lane, l.awaited = uint32(i), l, 0
	}
}

// run takes the warp as far as it can go, and reports whether any lane ran.
func (w *warp) run() (ran bool) {
	w.ready, w.spinning = w.ready|w.spinning, 0
	for turns := 0; ; ran = true {
		switch {
		case w.ready != 0:
			l := &w.lanes[w.ready.lowest()]
			w.ready &^= l.bit
			l.resume()
			w.scheduler.countTurn()
		case w.converging == 0:
			return ran
		case w.spinning != 0 && turns < stragglerTurns:
			w.ready, w.spinning = w.spinning, 0
			turns++
		default:
			w.converge()
		}
	}
}

// countTurn polls now and then. A thread's own ticks are too rare for that when its warp shares each of them, as in a loop of shuffles.
func (s *scheduler) countTurn() {
	const turnsPerPoll = 256
	if s.turns++; s.turns%turnsPerPoll == 0 {
		s.runner.poll()
	}
}

// resume runs the thread until it waits or ends.
func (l *lane) resume() {
	s := l.warp.scheduler
	if l.coroutine == nil {
		l.coroutine = s.coroutine()
		l.coroutine.thread = &l.Thread
	}
	if ended, _ := l.coroutine.next(); ended {
		s.idle = append(s.idle, l.coroutine)
		l.exit()
	}
}

// suspend returns to the scheduler, which resumes the thread once it has been made ready.
func (l *lane) suspend() {
	if !l.coroutine.yield(false) {
		panic(stopped{})
	}
}

func (l *lane) spin() {
	l.warp.spinning |= l.bit
	l.suspend()
}

// exit removes a thread from its warp, which may be all that others were waiting for.
func (l *lane) exit() {
	w, s := l.warp, l.warp.scheduler
	w.live &^= l.bit
	s.runner.progressed = true
	s.runner.cluster.leave(l.awaited)
	for i := range w.meeting.all() {
		w.tryMeeting(&w.lanes[i])
	}
	for id := range w.arriving {
		w.tryArrival(id)
	}
	if w.live == 0 {
		s.liveWarps--
		for id := range s.barriers {
			s.tryRelease(id)
		}
	}
}

// deadlock faults on behalf of the first thread that has not exited.
func (s *scheduler) deadlock() {
	for i := range s.lanes {
		l := &s.lanes[i]
		if l.warp.meeting&l.bit != 0 {
			l.raise(l.line, fault.New(fault.ErrDeadlock, "no thread of the block can go on; this one waits at %s for lanes %#08x",
				l.meeting.collective.name, uint32(l.meeting.members&l.warp.live&^l.warp.present(l.meeting))))
		} else if slices.Contains(s.runner.cluster.waiters, l) {
			l.raise(l.line, fault.New(fault.ErrDeadlock, "no thread of the cluster can go on; this one waits at the cluster's barrier"))
		} else if l.warp.live&l.bit != 0 {
			l.raise(l.line, fault.New(fault.ErrDeadlock, "no thread of the block can go on; this one waits at barrier %d", l.arrival.id))
		}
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

func (s *scheduler) coroutine() *coroutine {
	if n := len(s.idle) - 1; n >= 0 {
		c := s.idle[n]
		s.idle = s.idle[:n]
		return c
	}
	c, run := new(coroutine), s.runner.launch.Kernel.Run
	c.next, c.stop = iter.Pull(func(yield func(bool) bool) {
		defer func() {
			if c.closing {
				_ = recover() // the panic of suspend; any other passes through next to the runner
			}
		}()
		debug.SetPanicOnFault(true)
		c.yield = yield
		for more := true; more; more = yield(true) {
			run(c.thread)
		}
	})
	s.coroutines = append(s.coroutines, c)
	return c
}

// close ends the coroutines. They do not outlast a launch, because the next may come from
// a goroutine that is locked to another thread, and resuming them from there is fatal.
func (s *scheduler) close() {
	if len(s.lanes) == 0 {
		return
	}
	for _, c := range s.coroutines {
		c.closing = true
		c.stop()
	}
	clear(s.lanes)
	s.lanes, s.coroutines, s.idle = s.lanes[:0], nil, nil
}
