// Package analysis finds facts about SSA functions for the optimiser and the planner:
// loops, the order of execution, uniformity, ranges and provenance. It changes nothing.
package analysis
