package kubeconfig

import (
	"bytes"
	"cmp"
	"errors"
	"slices"

	"go.yaml.in/yaml/v4"
)

var errNotPatchable = errors.New("the document is not a block mapping with known positions")

// patcher copies the lines of a document, and replaces only those of the elements that an edit changed.
// Comments and blank lines between elements always remain.
type patcher struct {
	lines       [][]byte
	layout      layout
	keepAliases bool

	cursor int // the index of the first line that is neither copied nor skipped
	result encoding
	err    error
}

// span is an element of a block collection, and its lines in the source.
type span struct {
	element element
	// start is the line of the key or dash, and column its offset in that line.
	start, column int
	// end is after the element's last value, and limit after the comments and blank lines that follow.
	end, limit int
}

// position identifies an element of the source in the edited tree. A new element has column 0.
type position struct{ line, column int }

func getPosition(e element) position {
	node := cmp.Or(e.key, e.value)
	return position{node.Line, node.Column}
}

// patchSource returns source, which parsed to original, with the differences of edited. The caller must verify the
// result: it is wrong if, for example, keepAliases is set and an anchor was edited.
func patchSource(source []byte, original, edited *yaml.Node, keepAliases bool) (encoding, error) {
	// The parser counts these as line breaks too.
	if bytes.ContainsAny(source, "\r\u0085\u2028\u2029") {
		return encoding{}, errNotPatchable
	}
	if !bytes.HasSuffix(source, []byte("\n")) {
		source = append(slices.Clip(source), '\n')
	}
	p := patcher{lines: slices.Collect(bytes.Lines(source)), layout: detectLayout(original), keepAliases: keepAliases}
	spans := p.findSpans(original, len(p.lines))
	if spans == nil {
		return encoding{}, errNotPatchable
	}
	p.patchCollection(spans, listElements(edited))
	p.copyUntil(len(p.lines))
	return p.result, p.err
}

// findSpans returns the spans of a collection that ends before line limit, or nil if it cannot be edited by line.
func (p *patcher) findSpans(collection *yaml.Node, limit int) []span {
	if !isBlockCollection(collection) || collection.Alias != nil {
		return nil
	}
	elements := listElements(collection)
	spans := make([]span, len(elements))
	for i, e := range slices.Backward(elements) {
		at := getPosition(e)
		s := span{element: e, start: at.line - 1, column: at.column - 1, end: limit, limit: limit}
		if s.column < 0 || s.start >= limit {
			return nil
		}
		if e.key == nil {
			// An item can start on a line below its dash.
			for s.start > 0 && !startsWithDash(p.lines[s.start]) {
				s.start--
			}
			s.column = countIndent(p.lines[s.start])
		}
		if line := p.lines[s.start]; s.column >= len(line) || len(bytes.Trim(line[:s.column], " -")) > 0 {
			return nil
		}
		for s.end > s.start+1 && isCommentOrBlank(p.lines[s.end-1]) {
			s.end--
		}
		spans[i], limit = s, s.start
	}
	return spans
}

func countIndent(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

func startsWithDash(line []byte) bool { return line[countIndent(line)] == '-' }

func isCommentOrBlank(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

// patchCollection turns the elements in spans into edited.
func (p *patcher) patchCollection(spans []span, edited []element) {
	indexByPosition := make(map[position]int, len(spans))
	for i, s := range spans {
		indexByPosition[getPosition(s.element)] = i
	}
	// An element that has moved backward is deleted and inserted.
	isKept, spanIndexes, last := make([]bool, len(spans)), make([]int, len(edited)), -1
	for i, e := range edited {
		spanIndexes[i] = -1
		if index, ok := indexByPosition[getPosition(e)]; ok && index > last {
			isKept[index], spanIndexes[i], last = true, index, index
		}
	}
	next := 0
	deleteRemoved := func() {
		for ; next < len(spans) && !isKept[next]; next++ {
			p.copyUntil(spans[next].start)
			p.cursor = max(p.cursor, spans[next].end)
		}
	}
	for i, e := range edited {
		deleteRemoved()
		if spanIndexes[i] >= 0 {
			p.patchElement(spans[next], e)
			next++
			continue
		}
		if next == 0 {
			p.copyUntil(spans[0].start)
		} else {
			p.copyUntil(p.findInsertionLine(spans[next-1]))
		}
		p.writeElement(e, spans[0].column)
	}
	deleteRemoved()
}

// findInsertionLine returns the line after s and the comments that are indented under it.
func (p *patcher) findInsertionLine(s span) int {
	for i := s.limit - 1; i >= s.end; i-- {
		if line := p.lines[i]; len(bytes.TrimSpace(line)) > 0 && countIndent(line) > s.column {
			return i + 1
		}
	}
	return s.end
}

func (p *patcher) patchElement(s span, edited element) {
	old := s.element
	hasAlias := !p.keepAliases && (containsAlias(old.value) || old.key != nil && containsAlias(old.key))
	if !hasAlias && isEqual(old.value, edited.value) {
		return
	}
	if children := p.findSpans(old.value, s.limit); children != nil && old.value.Kind == edited.value.Kind {
		if len(edited.value.Content) > 0 {
			p.patchCollection(children, listElements(edited.value))
			return
		}
		// Replace only the line of the key, so that the comments between the items remain.
		s.end = s.start + 1
		defer p.patchCollection(children, nil)
	}
	p.copyUntil(s.start)
	offset := len(p.result.content)
	p.writeElement(edited, s.column)
	// The first key of an item shares its line with the dash.
	copy(p.result.content[offset:], p.lines[s.start][:s.column])
	if countCommentMarks(p.result.content[offset:]) < countCommentMarks(slices.Concat(p.lines[s.start:s.end]...)) {
		p.result.dropsComments = true
	}
	p.cursor = max(p.cursor, s.end)
}

func (p *patcher) copyUntil(line int) {
	for ; p.cursor < line; p.cursor++ {
		p.result.content = append(p.result.content, p.lines[p.cursor]...)
	}
}

// writeElement omits the comments above and below e, which are copied from the source.
func (p *patcher) writeElement(e element, column int) {
	text, err := p.layout.formatElement(e)
	p.err = cmp.Or(p.err, err)
	lines := slices.Collect(bytes.Lines(text))
	isOuterLine := func(line []byte) bool { return isCommentOrBlank(line) || string(line) == "...\n" }
	for len(lines) > 0 && isOuterLine(lines[0]) {
		lines = lines[1:]
	}
	for len(lines) > 0 && isOuterLine(lines[len(lines)-1]) {
		lines = lines[:len(lines)-1]
	}
	p.result.content = append(p.result.content, indentLines(slices.Concat(lines...), column)...)
}
