package sanitizer

import (
	"slices"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

const (
	warpSize = 32
	maxWarps = simt.MaxThreads / warpSize
)

// For returns the Watch of a kernel's descriptor.
func For(table *site.Table, kernel site.Kernel) func(*simt.Launch) simt.Watcher {
	return func(running *simt.Launch) simt.Watcher {
		l := &launch{
			Launch: running, sites: table.Sites, variables: slices.Clone(table.Variables), kernel: kernel,
			irregular: within[kernel.Irregular], room: running.Instance.SanitizerLimit,
			owners: []agent{0}, places: []simt.Dim3{{}}, tickets: []ticket{{}},
			clusters: map[simt.Dim3]*cluster{}, pages: map[uint64]*page{}, reported: map[finding]bool{}, counts: map[error]int{},
		}
		for i := range l.variables {
			if v := &l.variables[i]; v.Dynamic {
				v.Start, v.Size = uint32(l.Kernel.SharedSize), uint32(l.SharedSize-l.Kernel.SharedSize)
			}
		}
		return l
	}
}

// launch is all that is known of one running grid.
type launch struct {
	*simt.Launch
	sites     []site.Site
	variables []site.Variable
	kernel    site.Kernel
	irregular gap   // the widest that anything but a whole barrier can bridge
	room      int64 // the bytes that shadows may still take

	owners   []agent     // of each span of time
	places   []simt.Dim3 // of each agent
	tickets  []ticket
	clusters map[simt.Dim3]*cluster // those that are running, by their first block
	spare    []*cluster

	pages  map[uint64]*page // of global memory
	recent [1 << recentBits]*page

	suspects []suspect
	reported map[finding]bool
	findings []*fault.Error
	counts   map[error]int // of each kind
}

// cluster is blocks that can reach each other's shared memory. A block that was launched alone has one to itself.
type cluster struct {
	blocks   []*block // by rank
	first    agent    // the others follow it
	start    record   // its blocks have done nothing before this
	unended  int
	arrivals [2]knowledge // at its barrier, in even and odd phases
}

// block is a running block.
type block struct {
	launch  *launch
	cluster *cluster
	agent   agent

	now           record
	floor         tick // all that its threads did before this is ordered before all that they do now
	warpFloors    [maxWarps]tick
	hasWarpFloors bool
	horizon

	informed bool // threads is in use
	threads  []thread

	fromBarrier, fromCollective released
	collectives                 [maxWarps]record // the latest of each warp

	barriers  [16]*meeting
	mbarriers map[uint32]*mbarrier

	shared []*page
	quiet  []record   // a mark for each word of shared memory
	locals []contents // of each thread

	loaded   [maxAccess + 8]byte // the unset bits that the latest load has read, if there were any
	boxSites uint32              // the first of the sites of the copy through a tensor map that is under way
}

// thread is the state that only some kernels need.
type thread struct {
	knowledge
	meeting *meeting // the counted barrier that it waits at
	phase   uint8    // of the cluster's barrier
	queues  [site.Signalled + 1]queue
}

func blockOf(t *simt.Thread) *block { return t.Watcher.(*block) }

func (b *block) thread(index uint32) *thread {
	if !b.informed {
		b.informed = true
		b.survey()
		b.threads = grown(b.launch, b.threads, int(b.launch.Block.Count()))
	}
	return &b.threads[index]
}

// Enter starts a block. The first of a cluster starts them all, since it may reach the others' memory before they run.
func (l *launch) Enter(t *simt.Thread) simt.BlockWatcher {
	size, at, corner := l.Cluster, t.Ctaid, l.corner(t.Ctaid)
	c := l.clusters[corner]
	if c == nil {
		c = l.newCluster(corner)
		l.clusters[corner] = c
	}
	return c.blocks[((at.Z-corner.Z)*size.Y+at.Y-corner.Y)*size.X+at.X-corner.X]
}

// corner returns the first block of the cluster that a block is in.
func (l *launch) corner(at simt.Dim3) simt.Dim3 {
	return simt.Dim3{X: at.X - at.X%l.Cluster.X, Y: at.Y - at.Y%l.Cluster.Y, Z: at.Z - at.Z%l.Cluster.Z}
}

func (l *launch) newCluster(corner simt.Dim3) *cluster {
	c := &cluster{first: agent(len(l.places)), start: tick(len(l.owners) * span).record(), unended: int(l.Cluster.Count())}
	if last := len(l.spare) - 1; last >= 0 {
		c.blocks, l.spare = l.spare[last].blocks, l.spare[:last]
	}
	for len(c.blocks) < c.unended {
		c.blocks = append(c.blocks, &block{shared: l.newSharedPages(), quiet: grown(l, []record(nil), (l.SharedSize+3)/4)})
	}
	for rank, b := range c.blocks {
		at := l.Cluster.Position(uint64(rank))
		*b = block{
			launch: l, cluster: c, agent: l.newAgent(simt.Dim3{X: corner.X + at.X, Y: corner.Y + at.Y, Z: corner.Z + at.Z}),
			threads: b.threads, shared: b.shared, quiet: b.quiet, locals: b.locals,
		}
		b.takeSpan()
		b.survey()
	}
	return c
}

func (l *launch) newAgent(place simt.Dim3) agent {
	if len(l.places) == 1<<agentBits {
		panic(fault.New(fault.ErrLimit, "the sanitizer can follow %d blocks and mbarriers in a launch", 1<<agentBits-1))
	}
	l.places = grown(l, l.places, len(l.places)+1)
	l.places[len(l.places)-1] = place
	return agent(len(l.places) - 1)
}

// Leave ends a block.
func (b *block) Leave() {
	l, c := b.launch, b.cluster
	l.judgeSuspects()
	if c.unended--; c.unended > 0 {
		return
	}
	for _, member := range c.blocks {
		if member.informed {
			clear(member.threads)
		}
		for _, p := range member.shared {
			p.reset(l)
		}
	}
	delete(l.clusters, l.places[c.first])
	l.spare = append(l.spare, c)
}

// Findings ends the launch.
func (l *launch) Findings() []*fault.Error {
	l.judgeSuspects()
	l.recycle()
	return l.findings
}
