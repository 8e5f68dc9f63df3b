package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

type tokenKind uint8

const (
	endOfFile tokenKind = iota
	name                // add, %r1, $L__BB0_1, _
	dotted              // .reg, .L2::128B
	number              // 12, 0x1F, 1.5e3, 0f3F800000
	quoted              // "kernel.cu"
	symbol              // punctuation and operators
)

type token struct {
	kind tokenKind
	text string // exactly as in the source, so no two kinds share a text
	pos  diag.Pos
}

// String describes the token for an error message.
func (t token) String() string {
	if t.kind == endOfFile {
		return "the end of the file"
	}
	return fmt.Sprintf("%.40q", t.text)
}

// end returns the place just after the token.
func (t token) end() diag.Pos {
	return diag.Pos{Line: t.pos.Line, Column: t.pos.Column + int32(len(t.text))}
}

// scanner splits a source into tokens. It logs what it cannot read, and skips it.
type scanner struct {
	log       *diag.Log
	text      string
	offset    int
	line      int32
	lineStart int
}

func (s *scanner) pos() diag.Pos {
	return diag.Pos{Line: s.line, Column: int32(s.offset-s.lineStart) + 1}
}

// peek returns the byte n places ahead, or 0 past the end.
func (s *scanner) peek(n int) byte {
	if s.offset+n < len(s.text) {
		return s.text[s.offset+n]
	}
	return 0
}

// scan returns the next token. Once the log is full, it pretends that the file has ended.
func (s *scanner) scan() token {
	for s.skipSpace(); s.offset < len(s.text) && !s.log.Full(); s.skipSpace() {
		start, pos := s.offset, s.pos()
		kind, ok := s.scanToken()
		if !ok {
			continue
		}
		if kind != quoted && s.offset-start > MaxNameLength {
			s.log.Add(diag.Errorf(diag.Unsupported, pos, "a word of more than %d characters", MaxNameLength))
		}
		return token{kind, s.text[start:s.offset], pos}
	}
	return token{kind: endOfFile, pos: s.pos()}
}

func (s *scanner) scanToken() (kind tokenKind, ok bool) {
	c, next := s.peek(0), s.peek(1)
	switch {
	case isDigit(c), c == '.' && s.atFraction():
		s.scanNumber()
		return number, true
	case isNameChar(c), c == '%' && isNameChar(next):
		s.offset++
		s.skipNameChars()
		return name, true
	case c == '.' && isNameChar(next):
		s.scanDotted()
		return dotted, true
	case c == '"':
		return quoted, s.scanQuoted()
	}
	return symbol, s.scanSymbol()
}

// atFraction tells a number such as .5e3 from a modifier such as .2d or .32x32b.
func (s *scanner) atFraction() bool {
	end := 1
	for isDigit(s.peek(end)) {
		end++
	}
	next := s.peek(end)
	return end > 1 && (!isNameChar(next) || next == 'e' || next == 'E')
}

func (s *scanner) skipNameChars() {
	for isNameChar(s.peek(0)) {
		s.offset++
	}
}

func (s *scanner) scanDotted() {
	s.offset++
	s.skipNameChars()
	for s.peek(0) == ':' && s.peek(1) == ':' {
		s.offset += len("::")
		s.skipNameChars()
	}
}

// scanNumber takes everything that could belong to a number; the parser judges it.
func (s *scanner) scanNumber() {
	decimal := s.peek(0) != '0' || !strings.ContainsRune("xXbBfFdD", rune(s.peek(1)))
	s.skipNameChars()
	if !decimal {
		return
	}
	if s.peek(0) == '.' {
		s.offset++
		s.skipNameChars()
	}
	if last := s.text[s.offset-1]; (last == 'e' || last == 'E') && (s.peek(0) == '+' || s.peek(0) == '-') {
		s.offset++
		s.skipNameChars()
	}
}

func (s *scanner) scanQuoted() bool {
	pos := s.pos()
	for s.offset++; s.offset < len(s.text) && s.peek(0) != '\n'; s.offset++ {
		switch {
		case s.peek(0) == '"':
			s.offset++
			return true
		case s.peek(0) == '\\' && (s.peek(1) == '"' || s.peek(1) == '\\'):
			s.offset++
		}
	}
	s.log.Add(diag.Errorf(diag.Invalid, pos, "the string does not end on its line"))
	return false
}

func (s *scanner) scanSymbol() bool {
	switch s.text[s.offset:min(s.offset+2, len(s.text))] {
	case "<<", ">>", "<=", ">=", "==", "!=", "&&", "||":
		s.offset += 2
		return true
	}
	if strings.IndexByte(",;[]{}()+-*/%<>=!~&|^?:@", s.peek(0)) >= 0 {
		s.offset++
		return true
	}
	r, size := utf8.DecodeRuneInString(s.text[s.offset:])
	s.log.Add(diag.Errorf(diag.Invalid, s.pos(), "unexpected character %q", r))
	s.offset += size
	return false
}

// skipSpace skips white space, comments, and the lines that carry nothing but debugging data.
func (s *scanner) skipSpace() {
	for {
		switch c := s.peek(0); {
		case c == ' ', c == '\t', c == '\r', c == '\f', c == '\v':
			s.offset++
		case c == '\n':
			s.skipTo(s.offset + 1)
		case c == '/' && s.peek(1) == '/', c == '@' && strings.HasPrefix(s.text[s.offset:], "@@DWARF"):
			s.skipLine()
		case c == '/' && s.peek(1) == '*':
			s.skipBlockComment()
		case c == '#':
			s.skipPreprocessorLine()
		default:
			return
		}
	}
}

// skipTo moves to an offset and counts the lines on the way.
func (s *scanner) skipTo(end int) {
	for ; s.offset < end; s.offset++ {
		if s.text[s.offset] == '\n' {
			s.line++
			s.lineStart = s.offset + 1
		}
	}
}

// skipLine moves to the end of the line and returns what it passed.
func (s *scanner) skipLine() string {
	line, _, _ := strings.Cut(s.text[s.offset:], "\n")
	s.offset += len(line)
	return line
}

func (s *scanner) skipBlockComment() {
	length := strings.Index(s.text[s.offset+len("/*"):], "*/")
	if length < 0 {
		s.log.Add(diag.Errorf(diag.Invalid, s.pos(), "the comment never ends").WithHint("close it with */"))
		s.skipTo(len(s.text))
		return
	}
	s.skipTo(s.offset + length + len("/**/"))
}

// skipPreprocessorLine accepts the line markers that cpp leaves behind, and nothing that needs cpp to run.
func (s *scanner) skipPreprocessorLine() {
	pos := s.pos()
	rest := strings.TrimSpace(s.skipLine()[len("#"):])
	if rest != "" && !isDigit(rest[0]) && !strings.HasPrefix(rest, "line") {
		s.log.Add(diag.Errorf(diag.Unsupported, pos, "preprocessor directives").WithHint("run the file through cpp first"))
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isNameChar(c byte) bool {
	return 'a' <= c && c <= 'z' || isDigit(c) || 'A' <= c && c <= 'Z' || c == '_' || c == '$'
}
