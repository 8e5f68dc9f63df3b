package main

// The peak is 1000 * C(1000, 500) / 2^1000, and no heat is lost.
func Example() {
	main()
	// Output: after 500 steps: peak 25.2, total 1000
}
