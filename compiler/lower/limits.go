package lower

// The limits on a module. Each is at or above what NVIDIA's own tools allow.
const (
	MaxRegisters       = 1 << 22  // registers that one function declares
	MaxVariableSize    = 1 << 30  // bytes in one variable
	MaxInitialisedSize = 1 << 28  // bytes of all variables, up to the last that an initialiser sets
	MaxConstSize       = 1 << 20  // bytes of constant memory
	MaxSharedSize      = 1 << 20  // bytes of static shared memory that one kernel reaches
	MaxLocalSize       = 1 << 19  // bytes of local memory that one function declares
	MaxParamSize       = 32 << 10 // bytes of parameters of one kernel or function
	MaxAlignment       = 1 << 16  // of any variable
	MaxVariableRange   = 256      // names in a range, such as x<4>, of anything but registers
)

// maxPathLength is how much of a .file name is kept for the report of a fault.
const maxPathLength = 256
