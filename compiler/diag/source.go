package diag

import (
	"strings"
	"unicode"
)

// Source is the text of a PTX module and the name that messages call it by.
type Source struct {
	Name string
	Text string
}

// excerptReach is how many bytes of a long line are shown on each side of the marker.
const excerptReach = 80

// Line returns line n without its line ending, or "" if there is no such line.
func (s *Source) Line(n int32) string {
	for line := range strings.Lines(s.Text) {
		if n--; n == 0 {
			return strings.TrimRight(line, "\r\n")
		}
	}
	return ""
}

// excerpt returns the line at pos and a marker under the column, each after a newline.
func (s *Source) excerpt(pos Pos) string {
	line := s.Line(pos.Line)
	if strings.TrimSpace(line) == "" {
		return ""
	}
	column := min(max(int(pos.Column)-1, 0), len(line))
	before, after := line[:column], line[column:]
	if len(before) > excerptReach {
		before = "..." + before[len(before)-excerptReach:]
	}
	if len(after) > excerptReach {
		after = after[:excerptReach] + "..."
	}
	before = printable(before)
	return "\n" + before + printable(after) + "\n" + strings.Map(blank, before) + "^"
}

// blank maps a character to white space of the same width.
func blank(r rune) rune {
	if r == '\t' {
		return r
	}
	return ' '
}

// printable keeps the control characters of a source away from the user's terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\t' || unicode.IsPrint(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
