package memory

import (
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/texture"
)

// A texture's handle is the address of a buffer that has no bytes. So no load or store gets
// through it, and a launch keeps a texture from being freed as it does any other buffer.

// AddTexture returns a new handle for t.
func (s *Space) AddTexture(t *texture.Texture) (uint64, error) {
	b := &Buffer{Owner: Internal, Texture: t}
	b.Name = "a texture's handle"
	err := s.Add(b)
	return b.Base, err
}

// RemoveTexture ends a handle, once the launches that have used it have ended.
func (s *Space) RemoveTexture(handle uint64) *fault.Error {
	if b := s.Find(handle); b == nil || b.Texture == nil || !s.Remove(b) {
		return s.ExplainTexture(handle)
	}
	return nil
}

// ExplainTexture returns the fault for a handle that has no texture.
func (s *Space) ExplainTexture(handle uint64) *fault.Error {
	if handle == 0 {
		return fault.New(fault.ErrOutOfBounds, "the texture is null, or a reference that has not been bound")
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, r := range s.freed {
		if r.Base == handle && r.Size == 0 {
			return fault.New(fault.ErrUseAfterFree, "the texture %#x has been freed", handle)
		}
	}
	return fault.New(fault.ErrOutOfBounds, "%#x is not a texture on this device", handle)
}

// Texture returns the texture that has the given handle, or nil.
func (v *View) Texture(handle uint64, c *Cache) *texture.Texture {
	slot := v.slot(handle, c)
	if *slot == nil || (*slot).Base != handle {
		*slot, c.used = v.pin(handle), true
	}
	if *slot == nil {
		return nil
	}
	return (*slot).Texture
}
