package regalloc

// Guesses at how control flows.
const (
	loopTrips  = 8
	coldChance = 1.0 / 1024
)

// estimateFrequencies guesses how often each block runs for one run of the entry.
func (a *allocator) estimateFrequencies() {
	a.blocks[0].frequency = 1
	for _, b := range a.Blocks[1:] {
		sum := 0.0
		for _, pred := range b.Preds {
			if pred.ID < b.ID {
				sum += a.edgeFrequency(pred, b)
			}
		}
		// A long run of early exits must not make the code after it look colder than cold code.
		if !b.Cold {
			sum = max(sum, 1.0/loopTrips)
		}
		if b.IsHeader() {
			sum *= loopTrips
		}
		a.blocks[b.ID].frequency = sum
	}
}

func (a *allocator) edgeFrequency(from, to *Block) float64 {
	total := 0.0
	for _, succ := range from.Succs {
		total += odds(from, succ)
	}
	return a.blocks[from.ID].frequency * odds(from, to) / total
}

func odds(from, to *Block) float64 {
	switch {
	case turnsCold(from, to):
		return coldChance
	case leavesLoop(from, to):
		return 1.0 / (loopTrips - 1)
	}
	return 1
}

func turnsCold(from, to *Block) bool { return to.Cold && !from.Cold }

func leavesLoop(from, to *Block) bool { return !from.Loop.contains(to.Loop) }
