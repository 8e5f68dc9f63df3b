package syntax

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

var linkages = map[string]Linkage{".visible": Visible, ".extern": Extern, ".weak": Weak, ".common": Common}

// file = version { header | decl }
func (p *parser) file() *File {
	f := &File{Source: p.log.Source, SourceFiles: map[int]string{}}
	if !p.log.Try(func() { f.Version = p.version() }) {
		return nil // most likely this is not PTX at all
	}
	p.recovering(func() { f.Target = p.target() })
	for p.tok.kind != endOfFile {
		p.recovering(func() { p.topLevel(f) })
	}
	f.Decls = append(f.Decls, p.inner...)
	return f
}

// version = ".version" major "." minor
func (p *parser) version() Version {
	if !p.accept(".version") {
		panic(p.expected(".version").WithHint("a PTX module starts with .version; nvcc -ptx writes one"))
	}
	majorText, minorText, _ := strings.Cut(p.tok.text, ".")
	major, majorErr := strconv.Atoi(majorText)
	minor, minorErr := strconv.Atoi(minorText)
	if majorErr != nil || minorErr != nil {
		panic(p.expected("a version such as 8.0"))
	}
	p.next()
	return Version{major, minor}
}

// target = ".target" name { "," name }
func (p *parser) target() []Word {
	if !p.accept(".target") {
		p.log.Add(p.expected(".target").WithHint("add a line such as .target sm_80 after .version"))
		return nil
	}
	return commaList(p, func() Word { return p.name("a target such as sm_80") })
}

func (p *parser) topLevel(f *File) {
	switch p.tok.text {
	case ".target":
		f.Target = append(f.Target, p.target()...)
	case ".address_size":
		f.AddressSize = p.addressSize()
	case ".file":
		p.sourceFile(f)
	case ".alias":
		f.Decls = append(f.Decls, p.alias())
	default:
		if !p.annotation() {
			f.Decls = append(f.Decls, p.decls()...)
		}
	}
}

// addressSize = ".address_size" ( "32" | "64" )
func (p *parser) addressSize() int {
	p.next()
	size := p.count()
	if size != 32 && size != 64 {
		p.log.Add(diag.Errorf(diag.Invalid, p.previous.pos, ".address_size is %d, but must be 32 or 64", size))
	}
	return int(size)
}

// sourceFile = ".file" index [ directory ] name [ "," timestamp "," size ]
func (p *parser) sourceFile(f *File) {
	p.next()
	index := int(p.count())
	path := unquote(p.expectKind(quoted, "a file name in quotes").text)
	if p.tok.kind == quoted {
		path += "/" + unquote(p.next().text)
	}
	f.SourceFiles[index] = path
	for p.accept(",") {
		p.count()
	}
}

var unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

func unquote(text string) string { return unescaper.Replace(text[1 : len(text)-1]) }

// alias = ".alias" name "," name ";"
func (p *parser) alias() *Alias {
	a := &Alias{Node: Node{p.next().pos}, Name: p.name("the name of a function")}
	p.expect(",")
	a.Target = p.name("the name of a function")
	p.semicolon()
	return a
}

// annotation parses a directive that leaves no node in the tree, and reports whether there was one.
func (p *parser) annotation() bool {
	switch {
	case p.accept(".loc"):
		p.location()
	case p.accept(".pragma"):
		commaList(p, func() token { return p.expectKind(quoted, "a string") })
		p.semicolon()
	case p.accept(".section"):
		p.section()
	default:
		return false
	}
	return true
}

// location = file line column [ "," "function_name" label "," "inlined_at" file line column ]
func (p *parser) location() {
	p.loc = Loc{File: int(p.count()), Line: int(p.count())}
	p.count()
	if p.accept(",") {
		p.expect("function_name")
		p.next() // a label, or the name of a section
		if p.accept("+") {
			p.count()
		}
		p.expect(",")
		p.expect("inlined_at")
		for range 3 {
			p.count()
		}
	}
}

// section = name "{" debugging data "}"
func (p *parser) section() {
	for p.next(); p.tok.kind == dotted; { // such as .nv.info
		p.next()
	}
	p.expect("{")
	for p.tok.kind != endOfFile && !p.at("}") {
		p.next()
	}
	p.expect("}")
}

// decls = [ linkage ] ( function | variables )
func (p *parser) decls() (decls []Decl) {
	linkage := p.linkage()
	switch {
	case p.at(".entry"), p.at(".func"):
		return []Decl{p.function(linkage)}
	case !p.atVariables():
		panic(p.expected("a kernel, a function or a variable"))
	}
	for _, v := range p.variables(linkage) {
		decls = append(decls, v)
	}
	return decls
}

func (p *parser) linkage() Linkage {
	linkage, ok := linkages[p.tok.text]
	if ok {
		p.next()
	}
	return linkage
}

func (p *parser) atVariables() bool { return p.atStateSpace() || p.at(".align") }

func (p *parser) atStateSpace() bool {
	switch p.tok.text {
	case ".reg", ".param", ".local", ".shared", ".global", ".const", ".tex":
		return true
	}
	return false
}

// function = heading [ block | ";" ]
func (p *parser) function(linkage Linkage) *Func {
	p.used.statements, p.loc = 0, Loc{}
	f := p.heading(linkage)
	if p.at("{") && f.Entry && p.sheds {
		f.Body = p.shedBlock()
	} else if p.at("{") {
		f.Body = p.block()
	} else if !p.accept(";") && p.tok.kind != dotted && p.tok.kind != endOfFile {
		panic(p.expected(`"{" or ";"`))
	}
	return f
}

// heading = ( ".entry" | ".func" [ attribute ] [ params ] ) name [ params ] attributes
func (p *parser) heading(linkage Linkage) *Func {
	p.countFunction()
	f := &Func{Linkage: linkage, Entry: p.next().text == ".entry"}
	if !f.Entry {
		p.skipAttribute()
		f.Results = p.params()
	}
	name := p.name("the name of the function")
	f.Node, f.Name = name.Node, name.Text
	f.Params, f.Attributes = p.params(), p.attributes()
	return f
}

// params = [ "(" [ param { "," param } ] ")" ]
func (p *parser) params() []*Var {
	if !p.at("(") {
		return nil
	}
	return enclosedList(p, "(", ")", func() *Var {
		if !p.at(".param") && !p.at(".reg") {
			panic(p.expected("a parameter that starts with .param or .reg"))
		}
		return p.declarator(p.varType())
	})
}

// attributes = { directive [ count { "," count } ] }
func (p *parser) attributes() (list []Attribute) {
	for {
		switch p.tok.text {
		case ".noreturn", ".explicitcluster", ".blocksareclusters":
			list = append(list, Attribute{Word: p.dotted("")})
		case ".maxnreg", ".maxntid", ".reqntid", ".minnctapersm", ".maxnctapersm",
			".reqnctapercluster", ".maxclusterrank", ".abi_preserve", ".abi_preserve_control":
			list = append(list, Attribute{p.dotted(""), commaList(p, p.count)})
		case ".pragma":
			p.annotation()
		default:
			return list
		}
	}
}

// skipAttribute passes over .attribute(.managed) and its like, which mean nothing where all memory is the host's.
func (p *parser) skipAttribute() bool {
	if !p.accept(".attribute") {
		return false
	}
	enclosedList(p, "(", ")", func() []Expr {
		if p.dotted("an attribute such as .managed"); !p.at("(") {
			return nil
		}
		return enclosedList(p, "(", ")", p.expr)
	})
	return true
}

// variables = varType declarator [ "=" initialiser ] { "," declarator [ "=" initialiser ] } ";"
func (p *parser) variables(linkage Linkage) []*Var {
	common := p.varType()
	common.Linkage = linkage
	vars := commaList(p, func() *Var {
		v := p.declarator(common)
		if p.accept("=") {
			v.Init = p.initialiser()
		}
		return v
	})
	p.semicolon()
	return vars
}

// varType = [ alignment ] space [ "[" bank "]" ] { attribute | alignment | vector | type | pointer }
func (p *parser) varType() Var {
	var v Var
	if p.at(".align") {
		v.Align = p.alignment()
	}
	if !p.atStateSpace() {
		panic(p.expected("a state space such as .global"))
	}
	v.Space = p.dotted("")
	if v.Space.Text == "const" && p.accept("[") {
		p.count()
		p.expect("]")
	}
	for p.tok.kind == dotted {
		switch {
		case p.skipAttribute():
		case p.at(".align"):
			v.Align = p.alignment()
		case p.at(".v2"), p.at(".v4"), p.at(".v8"):
			v.Vector = int(p.next().text[len(".v")] - '0')
		case p.accept(".ptr"):
			v.Pointer = p.pointer()
		case v.Type.Text == "":
			v.Type = p.dotted("a type")
		default:
			panic(p.expected("a name"))
		}
	}
	if v.Type.Text == "" {
		panic(p.expected("a type such as .b32"))
	}
	return v
}

// pointer = [ space ] [ alignment ]
func (p *parser) pointer() *Pointer {
	var ptr Pointer
	if p.atStateSpace() {
		ptr.Space = p.dotted("a state space").Text
	}
	if p.at(".align") {
		ptr.Align = p.alignment()
	}
	return &ptr
}

// alignment = ".align" count
func (p *parser) alignment() int64 {
	p.next()
	n := p.count()
	if bits.OnesCount64(uint64(n)) != 1 {
		panic(diag.Errorf(diag.Invalid, p.previous.pos, "the alignment %d is not a power of two", n))
	}
	return n
}

// declarator = name ( "<" count ">" | { "[" [ expr ] "]" } )
func (p *parser) declarator(v Var) *Var {
	name := p.name("a name")
	v.Node, v.Name = name.Node, name.Text
	if p.accept("<") {
		v.IsRange, v.Count = true, p.count()
		p.expect(">")
		if v.Space.Text != "reg" {
			p.countRange(name, v.Count)
		}
		return &v
	}
	for p.accept("[") {
		var size int64
		if !p.at("]") {
			size = nonNegative(p.expr())
		}
		p.expect("]")
		if v.Dims = append(v.Dims, size); len(v.Dims) > MaxNesting {
			panic(diag.Errorf(diag.Unsupported, v.Pos, "an array of more than %d dimensions", MaxNesting))
		}
	}
	return &v
}

// initialiser = "{" [ initialiser { "," initialiser } ] "}" | name "=" expr | expr
func (p *parser) initialiser() Expr {
	if p.at("{") {
		p.descend()
		v := &Vector{Node: Node{p.tok.pos}}
		v.Elems = enclosedList(p, "{", "}", p.initialiser)
		p.depth--
		return v
	}
	x := p.expr()
	if ref, ok := x.(*Ref); ok && p.accept("=") {
		return &Field{Word{ref.Node, ref.Name}, p.expr()}
	}
	return x
}

// count parses an integer literal.
func (p *parser) count() int64 {
	return nonNegative(parseNumber(p.expectKind(number, "a number")))
}

func nonNegative(x Expr) int64 {
	c, ok := x.(*Const)
	if !ok || !c.IsInteger() || int64(c.Bits) < 0 {
		panic(diag.Errorf(diag.Invalid, x.Start(), "expected an integer that is not negative"))
	}
	return int64(c.Bits)
}
