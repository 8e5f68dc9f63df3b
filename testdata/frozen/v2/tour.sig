smooth(n int, from const []float32, to []float32)
count(bins []uint32)
take_turns(total []int32)
report(sums []int32)
