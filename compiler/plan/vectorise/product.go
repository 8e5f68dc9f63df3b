package vectorise

// This file hands the operands of a matrix product to package tensor, by way of the frame.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/tensor"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func (w *widener) product(v *ssa.Value) wide {
	p := v.Aux.(ssa.Product)
	w.setOperands(v, func(arg *ssa.Value) bool { return w.nextProducts[arg] != v })
	w.spend(p.Sums() * p.Depth * p.Factors.TileColumns() * w.VectorCount(p.Factors.Sum()))
	sums := w.frame.products.Sums(w.Builder, p)
	sums.FromZero = startsFromZero(v)
	sums.AreNormal = !slices.ContainsFunc(v.Addends(), func(c *ssa.Value) bool { return c.Type != ssa.F32 || !c.NeverSubnormal() })
	if saved := w.savedSumsOf(v); saved != nil {
		c := v.Addends()
		sums = tensor.Sums{Base: w.frameElement(w.scalar(c[0].Args[0]), c[0].Type), C: c[0].Int, D: c[0].Int, Stride: int(c[1].Int - c[0].Int)}
		for _, store := range saved {
			w.storedAlready[store] = true
		}
	}
	w.frame.products.Multiply(w.Builder, p, sums)
	return wide{part: func(i int) wide { return wide{vectors: sums.Result(w.Builder, p, i)} }}
}

func startsFromZero(product *ssa.Value) bool {
	return !slices.ContainsFunc(product.Addends(), func(v *ssa.Value) bool { return !v.IsConst(0) })
}

// setOperands writes the chosen operands of a product to the frame.
func (w *widener) setOperands(product *ssa.Value, chosen func(arg *ssa.Value) bool) {
	p, operands := product.Aux.(ssa.Product), product.Args
	if startsFromZero(product) || w.savedSumsOf(product) != nil {
		operands = operands[:len(operands)-p.Sums()]
	}
	left := w.factorsLeftFor(product)
	for i, arg := range operands {
		if chosen(arg) && (i >= len(left) || left[i] != arg) {
			w.frame.products.SetOperand(w.Builder, p, i, w.offered(arg))
		}
	}
}

// factorsLeftFor returns the operands that the last product of the block has left in place, if it was of the same shape.
func (w *widener) factorsLeftFor(product *ssa.Value) []*ssa.Value {
	for _, v := range slices.Backward(product.Block.Values[:w.positions[product.ID]]) {
		switch {
		case v.Aux == product.Aux:
			return v.Args[:len(v.Args)-len(v.Addends())]
		case v.Op == ssa.OpProduct:
			return nil
		}
	}
	return nil
}

// findNextProducts finds the values that the next product of their block takes. A product has
// more operands than there are registers, so each would be spilled if it were not put in place at once.
func (w *widener) findNextProducts() {
	w.nextProducts, w.savedSums, w.storedAlready = map[*ssa.Value]*ssa.Value{}, map[*ssa.Value][]*ssa.Value{}, map[*ssa.Value]bool{}
	for _, b := range w.Blocks {
		since := 0
		for i, v := range b.Values {
			if v.Op != ssa.OpProduct {
				continue
			}
			for _, arg := range v.Args {
				if arg.Block == b && w.positions[arg.ID] >= since {
					w.nextProducts[arg] = v
				}
			}
			since, w.savedSums[v] = i, w.findSavedSums(v)
		}
	}
}

// savedSumsOf returns the stores that a product in the current block makes needless, by updating its sums where split has saved them.
// It returns nil if the product cannot do that.
func (w *widener) savedSumsOf(product *ssa.Value) []*ssa.Value {
	if !w.allActive() {
		return nil
	}
	return w.savedSums[product]
}

// findSavedSums returns the stores of a product's results, if each is restored from one of a run of arrays for the product alone,
// and is saved there again on every path, and the phase does nothing else with those arrays.
func (w *widener) findSavedSums(product *ssa.Value) (stores []*ssa.Value) {
	c, indices := product.Addends(), map[int64]int{}
	for i, load := range c {
		if load.Op != ssa.OpFrameLoad || !load.Args[0].IsSpecial(ssa.ThreadIndex) || load.Block != product.Block || w.uses[load.ID] > 1 ||
			load.Int != c[0].Int+int64(i)*(c[1].Int-c[0].Int) {
			return nil
		}
		indices[load.Int] = i
	}
	if len(indices) < len(c) || w.Of(product.Block) != nil {
		return nil
	}
	saves := map[*ssa.Block]int{}
	for v := range w.Source.Values {
		i, isSum := indices[v.Int]
		switch {
		case !isSum || v == c[i] || v.Op != ssa.OpFrameLoad && v.Op != ssa.OpFrameBroadcast && v.Op != ssa.OpFrameStore:
		case v.Op == ssa.OpFrameStore && v.Args[0].IsSpecial(ssa.ThreadIndex) && isResult(v.Args[1], product, i):
			stores = append(stores, v)
			saves[v.Block]++
		default:
			return nil
		}
	}
	if !everyPathMeets(product.Block, func(b *ssa.Block) bool { return saves[b] == len(c) }) {
		return nil
	}
	return stores
}

func isResult(v, product *ssa.Value, i int) bool {
	return v.Op == ssa.OpExtract && v.Args[0] == product && v.Int == int64(i)
}

// everyPathMeets reports whether control cannot leave the function from a block but by way of a wanted one.
func everyPathMeets(from *ssa.Block, wanted func(*ssa.Block) bool) bool {
	seen := map[*ssa.Block]bool{from: true}
	for work := []*ssa.Block{from}; len(work) > 0; work = work[1:] {
		if wanted(work[0]) {
			continue
		}
		if len(work[0].Succs) == 0 {
			return false
		}
		for _, succ := range work[0].Succs {
			if !seen[succ] {
				seen[succ], work = true, append(work, succ)
			}
		}
	}
	return true
}
