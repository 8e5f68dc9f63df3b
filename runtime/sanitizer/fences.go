package sanitizer

// This file learns order from fences and strong accesses. A release, or a fence and then a strong write, leaves a clock
// at its word. An acquire, or a strong read and then a fence, takes it, if all of them have both threads in their scope.

import (
	"slices"

	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// flag is a word through which threads communicate.
type flag struct {
	releases  []release // by the write that it holds, and by those that only atomics have followed
	observers crowd     // reads that have seen that write
}

// release is what has been released to some threads.
type release struct {
	to    audience
	clock *clock
}

// audience is the threads that a scope takes in.
type audience struct {
	scope site.Scope
	first agent
}

func (b *block) audience(scope site.Scope) audience {
	return audience{scope, [...]agent{site.Block: b.agent, site.Cluster: b.cluster.first, site.Device: 0}[scope]}
}

// find returns the place of what has been released to an audience, or -1. It is likely to be recent.
func (f *flag) find(to audience) int {
	if to.scope == site.Device && len(f.releases) > 0 && f.releases[0].to == to {
		return 0
	}
	for i, r := range slices.Backward(f.releases) {
		if r.to == to {
			return i
		}
	}
	return -1
}

// Fence follows a fence.
func Fence(t *simt.Thread, id uint32) {
	b := blockOf(t)
	s, self := &b.launch.sites[id], b.thread(t.Index)
	if s.Acquires {
		for _, observed := range self.observed[:s.Scope] {
			self.ordered = self.ordered.join(observed)
		}
		clear(self.observed[:s.Scope])
	}
	if s.Releases {
		released := b.release(t.Index)
		for i := range s.Scope {
			self.fenced[i] = released
		}
	}
}

// learn gives a thread what one of its strong reads has found released within a scope.
func (b *block) learn(thread uint32, s *site.Site, scope site.Scope, released *clock) {
	self := b.thread(thread)
	if s.Acquires {
		self.ordered = self.ordered.join(released)
	} else {
		self.observed[scope-1] = self.observed[scope-1].join(released)
	}
}

// acquire is the read of a strong access.
func (b *block) acquire(p *page, offset uint32, s *site.Site, access record) {
	for word := offset / 4; word <= (offset+s.Size-1)/4; word++ {
		f := p.flags[word]
		for scope := site.Block; scope <= s.Scope && f != nil; scope++ {
			if i := f.find(b.audience(scope)); i >= 0 {
				b.learn(access.thread(), s, scope, f.releases[i].clock)
			}
		}
	}
}

// publish is the write of any access.
func (b *block) publish(p *page, offset uint32, s *site.Site, access record) {
	var released [scopes]*clock
	if s.Releases {
		all := b.release(access.thread())
		released = [...]*clock{all, all, all}
	} else if b.informed && s.Scope != site.Weak {
		released = b.threads[access.thread()].fenced
	}
	for word := offset / 4; word <= (offset+s.Size-1)/4; word++ {
		if f := p.flags[word]; f != nil {
			if f.observers = f.observers[:0]; s.Kind == site.Store && s.Size >= 4 {
				f.releases = f.releases[:0]
			}
		}
		for scope := s.Scope; scope >= site.Block && released[0] != nil; scope-- {
			p.flag(b.launch, word).add(b.launch, b.audience(scope), released[scope-1])
		}
	}
}

// clockBytes is about what a clock holds that it shares with no other.
const clockBytes = 512

func (f *flag) add(l *launch, to audience, c *clock) {
	i := f.find(to)
	if i < 0 {
		const many = 16
		if n := len(f.releases); n == cap(f.releases) && n >= many {
			f.releases = slices.DeleteFunc(f.releases, func(r release) bool { return r.to.scope != site.Device && !l.isRunning(r.to.first) })
		}
		i = len(f.releases)
		f.releases = grown(l, f.releases, i+1)
		f.releases[i] = release{to: to}
	}
	f.releases[i].clock = f.releases[i].clock.join(c)
}

func (l *launch) isRunning(a agent) bool { return l.clusters[l.corner(l.places[a])] != nil }

func (p *page) flag(l *launch, word uint32) *flag {
	f := p.flags[word]
	if f == nil {
		if p.flags == nil {
			p.flags = map[uint32]*flag{}
		}
		l.spend(clockBytes)
		f = new(flag)
		p.flags[word] = f
	}
	return f
}

// hasObserved reports whether an access follows a read that saw the latest strong write of a word.
// Causality order then puts it after that write, with no fence.
func (b *block) hasObserved(p *page, offset uint32, access record) bool {
	f := p.flags[offset/4]
	return f != nil && b.followsAny(f.observers, access)
}
