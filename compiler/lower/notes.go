package lower

// This file keeps, for the sanitizer, what lowering otherwise drops: that an access is asynchronous,
// where it is waited for, and which variable an address is of.

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

func (in *instr) expand() {
	if notes := in.module.out.Notes; notes != nil {
		if note := (ssa.Note{Queue: in.queue(), Ordering: in.ordering(ssa.Weak)}); note != (ssa.Note{}) {
			notes.Instructions[in.build.Pos] = note
		}
		in.noteWaits()
	}
	in.form.expand(in)
}

func (in *instr) queue() site.Queue {
	switch opcode := in.node.Opcode; {
	case opcode == "wgmma":
		return site.Products
	case in.has("mbarrier::complete_tx::bytes"):
		return site.Signalled
	case opcode == "cp" && in.has("bulk"):
		return site.BulkCopies
	case opcode == "cp":
		return site.Copies
	}
	return site.Synchronous
}

func (in *instr) noteWaits() {
	check := func(function string, args ...value) { in.build.Check(function, nil, unwrap(args)...) }
	switch queue := in.word(int64(in.queue())); {
	case in.has("commit_group"):
		check("Commit", queue)
	case in.has("wait_all"):
		check("Commit", queue)
		check("Await", queue, in.word(0), in.truth(false))
	case in.has("wait_group"):
		check("Await", queue, in.source(0), in.truth(in.has("read")))
		if in.has("aligned") {
			in.emit(ssa.OpWarpSync, ssa.Void, ssa.AlignedSync, in.word(-1))
		}
	case in.node.Opcode == "cp" && in.has("arrive"):
		check("Signal", in.mbarrier(0), queue)
	case in.has("test_wait", "try_wait"):
		check("TestMBarrier", in.mbarrier(1))
	}
}

// marked returns the address of a variable in shared or constant memory.
func (b *body) marked(v *variable, address value) value {
	notes := b.module.out.Notes
	if notes == nil || v.decl == nil || v.space == ssa.Parameter {
		return address
	}
	notes.Variables = append(notes.Variables, site.Variable{Name: v.decl.Name, Constant: v.space == ssa.Constant, Dynamic: v.isExtern(), Size: uint32(v.size)})
	return b.intrinsic(ssa.VariableMark, address, b.word(int64(len(notes.Variables)-1)))[0]
}

// loadWhen loads an access's words, or gives zeros.
func (b *body) loadWhen(condition value, access *ssa.Access, address value) []value {
	held := make([]temporary, access.Count)
	for i := range held {
		held[i] = newTemporary(b.word(0))
	}
	b.when(condition, func() {
		for i, word := range b.load(access, address) {
			held[i].set(word)
		}
	})
	words := make([]value, len(held))
	for i := range held {
		words[i] = held[i].get()
	}
	return words
}
