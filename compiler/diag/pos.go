package diag

// Pos is a place in a PTX source. Lines and columns count from 1, and the zero Pos means nowhere.
type Pos struct {
	Line, Column int32
}
