package memory

// A block from malloc outlasts the launch that made it, as on a GPU. But no kernel can be counted on to free it once
// that launch has been cut short, or its module unloaded. The heap takes such blocks back itself.

// A Tenant stands for a loaded module. The zero Tenant is ready.
type Tenant struct {
	evicted bool // guarded by Heap.mu
}

// A Lease stands for a launch that has called malloc.
type Lease struct {
	Tenant *Tenant

	ended, cutShort bool // guarded by Heap.mu
}

func (l *Lease) isForfeit() bool { return l.ended && (l.cutShort || l.Tenant.evicted) }

// End says that a launch has ended, and whether a fault or a cancellation cut it short.
func (h *Heap) End(l *Lease, cutShort bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if l.ended, l.cutShort = true, cutShort; l.isForfeit() {
		h.reclaim()
	}
}

// Evict says that a module has been unloaded. Its running launches keep their blocks until they end.
func (h *Heap) Evict(t *Tenant) {
	h.mu.Lock()
	defer h.mu.Unlock()
	t.evicted = true
	h.reclaim()
}

func (h *Heap) reclaim() {
	for start, lease := range h.leases {
		if lease.isForfeit() {
			h.release(start)
		}
	}
}
