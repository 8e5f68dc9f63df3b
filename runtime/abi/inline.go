package abi

// Generated code imports this package, and not those that declare the methods of its types. Go can inline
// such a method there only if it has inlined it here, so this calls the ones that are on hot paths.
var _ = func(t *Thread) {
	t.SetThread(t.TidX() + t.TidY() + t.TidZ() + t.LaneID() + t.LocalSize())
	t.BeginStretch(0, t.EndStretch(0))
	if w := t.Window(0); t.Tick() && w.Holds(0, 1) && w.Has2(0) && w.Has4(0) && w.Has8(0) && w.Has16(0) && w.At(0) == t.Local() {
		t.Leave(Call{})
	}
}
