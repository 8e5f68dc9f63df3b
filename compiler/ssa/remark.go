package ssa

// Remarks is a set of things that the passes have to say about the speed of one line of PTX.
type Remarks uint8

// The remarks.
const (
	ByLane    Remarks = 1 << iota // it is done for one lane after another
	ByVector                      // an access has a form that moves whole vectors
	Emulated                      // the target has no such instruction for vectors
	CallsOut                      // it is left to Go
	OneThread                     // its phase runs one thread at a time
	Scheduled                     // threads may stop there, for the scheduler
)

// Remark notes something about the line that b is building, unless that is on a cold path.
func (b *Builder) Remark(r Remarks) {
	if !b.Block.Cold {
		b.Func.AddRemarks(b.Pos.Line, r)
	}
}

// AddRemarks adds to the remarks on a line.
func (f *Func) AddRemarks(line int32, r Remarks) {
	if f.Remarks == nil {
		f.Remarks = map[int32]Remarks{}
	}
	f.Remarks[line] |= r
}

// LineCost is what one line of PTX has come to in a kernel, once that is optimised.
type LineCost struct {
	Depth      int // of the loops round it
	Operations int // of arithmetic, in one block
}
