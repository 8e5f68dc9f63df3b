package ptx

import (
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/sched"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// runChildren runs what the job's grid has launched, and what those launch. They take over the job, and so see its slices.
// It returns the kernel that ran last, which any fault belongs to.
func (m *Module) runChildren(j *sched.Job) (*simt.Kernel, *fault.Error) {
	defer j.Family.Reset()
	for child := j.NextChild(); child != nil; child = j.NextChild() {
		if err := m.shapeChild(j, child); err != nil {
			return j.Kernel, err
		}
		copy(j.Params(), child.Params)
		m.device.pool.Run(j, &m.paces[child.Kernel])
	}
	return j.Kernel, nil
}

func (m *Module) shapeChild(j *sched.Job, child *simt.Child) *fault.Error {
	size := func(d simt.Dim3) Dim3 { return Dim3{int(d.X), int(d.Y), int(d.Z)} }
	j.Instance, j.Kernel = &m.instance, &m.instance.Kernels[child.Kernel]
	return m.shape(j, &Config{Grid: size(child.Grid), Block: size(child.Block), Shared: int(child.Shared)})
}

// admits reports whether the host could launch child.
func (m *Module) admits(child *simt.Child) bool {
	j := m.device.jobs.Get().(*sched.Job)
	defer m.device.jobs.Put(j)
	err := m.shapeChild(j, child)
	j.Instance = nil
	return err == nil
}
