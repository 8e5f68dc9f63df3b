package cuda

// Debug information has no comments, but it has the line of each declaration. This file looks round that line.

import (
	"regexp"
	"slices"
	"strings"
)

// notes are the comments on a declaration, without their markers.
type notes struct{ above, beside string }

// notesAt returns the comments on the declaration whose name is on the given line, which counts from 1.
func notesAt(lines []string, line int) (n notes) {
	if line < 1 || line > len(lines) {
		return n
	}
	if match := trailingComment.FindStringSubmatch(lines[line-1]); match != nil {
		n.beside = commentText([]string{match[1]})
	}
	// A declaration may start on an earlier line than its name, with a template's parameters or its result.
	end := line - 1
	for end > 0 && continuesBelow(lines[end-1]) {
		end--
	}
	n.above = commentText(commentBefore(lines[:end]))
	return n
}

var (
	trailingComment = regexp.MustCompile(`;\s*(//.*|/\*.*\*/)\s*$`)
	commentMarkers  = regexp.MustCompile(`^\s*(//[/!]*<?|/\*+[!<]?|\*+(/|\s|$)) ?|\s*\*+/\s*$`)
	ruler           = regexp.MustCompile(`^[-=*/_#~\s]*$`)
)

func continuesBelow(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && !strings.ContainsAny(line, ";{}#") && !strings.HasPrefix(line, "//") && !strings.HasSuffix(line, "*/")
}

// commentBefore returns the comment that lines end with, if it has its lines to itself.
func commentBefore(lines []string) []string {
	starts := func(i int, marker string) bool { return strings.HasPrefix(strings.TrimSpace(lines[i]), marker) }
	start := len(lines)
	for start > 0 && starts(start-1, "//") {
		start--
	}
	if start > 0 && start == len(lines) && strings.HasSuffix(strings.TrimSpace(lines[start-1]), "*/") {
		for start--; start > 0 && !strings.Contains(lines[start], "/*"); {
			start--
		}
		if !starts(start, "/*") {
			return nil
		}
	}
	return lines[start:]
}

func commentText(lines []string) string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if lines[i] = strings.TrimRight(commentMarkers.ReplaceAllString(line, ""), " \t\r"); ruler.MatchString(lines[i]) {
			lines[i] = ""
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// inlineNamespace is matched in the source because nvcc's debug information has no namespaces.
var inlineNamespace = regexp.MustCompile(`\binline\s+(?:namespace\s+)?(\w+)\s*\{`)
