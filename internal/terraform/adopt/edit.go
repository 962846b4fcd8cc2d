package adopt

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
)

// editor collects replacements of byte ranges. Unlike a round trip through hclwrite, that keeps every other byte.
type editor struct {
	// edits is keyed by start offset, so a directory that is called twice is edited once.
	edits map[*sourceFile]map[int]edit
}

type edit struct {
	end  int
	text string
}

// braces is the range of a block body or an object constructor, with both braces.
type braces struct {
	file       *sourceFile
	start, end int
}

func getBraces(file *sourceFile, b *hclsyntax.Block) braces {
	return braces{file, b.OpenBraceRange.Start.Byte, b.CloseBraceRange.End.Byte}
}

func (e *editor) replace(target braces, text string) {
	if e.edits[target.file] == nil {
		e.edits[target.file] = map[int]edit{}
	}
	e.edits[target.file][target.start] = edit{target.end, text}
}

// listChanges applies the edits. A file that terraform fmt accepted stays formatted.
func (e *editor) listChanges() ([]Change, error) {
	var changes []Change
	for file, edits := range e.edits {
		var content []byte
		offset := 0
		for _, start := range slices.Sorted(maps.Keys(edits)) {
			content = append(append(content, file.content[offset:start]...), edits[start].text...)
			offset = edits[start].end
		}
		content = append(content, file.content[offset:]...)
		if _, diagnostics := hclsyntax.ParseConfig(content, file.path, hcl.InitialPos); diagnostics.HasErrors() {
			return nil, newError("cannot edit %s: the result would not parse", file.path).
				WithHint("run terraform fmt, and then this command again")
		}
		if bytes.Equal(hclwrite.Format(file.content), file.content) {
			content = hclwrite.Format(content)
		}
		change := Change{Path: file.path, Before: file.content, After: content}
		if file.hasByteOrderMark {
			change.Before = append([]byte(byteOrderMark), change.Before...)
			change.After = append([]byte(byteOrderMark), change.After...)
		}
		changes = append(changes, change)
	}
	return changes, nil
}

// removalMarker stands for a removed item until its line is cleaned up. Terraform rejects it outside strings.
const removalMarker = "\x00"

// rewrite returns the text of b without the removed items, whose comments stay. The lines of inserted take the
// position of the first removed item, or else go at the end.
func (b braces) rewrite(removed []hcl.Range, inserted string) string {
	content, newline := b.file.content, detectNewline(b.file.content)
	slices.SortFunc(removed, func(x, y hcl.Range) int { return x.Start.Byte - y.Start.Byte })
	outerIndent := getIndent(content, b.start)
	indent := outerIndent + "  "
	isOneLine := !bytes.Contains(content[b.start:b.end], []byte("\n"))
	if len(removed) > 0 && !isOneLine {
		indent = getIndent(content, removed[0].Start.Byte)
	}
	var insertedLines []string
	for line := range strings.Lines(inserted) {
		insertedLines = append(insertedLines, strings.TrimSuffix(line, "\n"))
	}
	formatLines := func(lines []string) (text string) {
		for _, line := range lines {
			text += line + newline + indent
		}
		return text + removalMarker
	}

	body, offset := "", b.start+1
	for _, item := range removed {
		body += string(content[offset:item.Start.Byte])
		body += formatLines(append(insertedLines, listComments(item.SliceBytes(content))...))
		rest := bytes.TrimLeft(content[item.End.Byte:], " \t")
		rest = bytes.TrimLeft(bytes.TrimPrefix(rest, []byte(",")), " \t")
		offset, insertedLines = len(content)-len(rest), nil
	}
	body += string(content[offset : b.end-1])
	if isOneLine {
		body = newline + indent + strings.TrimSpace(body) + removalMarker + newline + outerIndent
	}
	if len(removed) == 0 && inserted != "" {
		body = strings.TrimRight(body, " \t")
		if strings.Trim(body, " \t\r\n"+removalMarker) != "" {
			body += newline
		}
		body += indent + formatLines(insertedLines) + newline + outerIndent
	}
	return "{" + removeMarkedLines(body) + "}"
}

// removeMarkedLines drops each line that holds only a removalMarker, and a blank line that this makes redundant.
func removeMarkedLines(body string) string {
	var lines []string
	followsRemoval := false
	for line := range strings.Lines(body) {
		text := strings.TrimSpace(line)
		switch {
		case text != "" && strings.Trim(text, removalMarker) == "":
			followsRemoval = true
			continue
		case text == "" && followsRemoval && len(lines) > 1 && strings.TrimSpace(lines[len(lines)-1]) == "":
			lines = lines[:len(lines)-1]
		}
		lines, followsRemoval = append(lines, strings.ReplaceAll(line, removalMarker, "")), false
	}
	if followsRemoval && len(lines) > 1 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return strings.Join(lines, "")
}

func listComments(source []byte) []string {
	tokens, _ := hclsyntax.LexConfig(source, "", hcl.InitialPos)
	var comments []string
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenComment {
			comments = append(comments, strings.TrimSpace(string(token.Bytes)))
		}
	}
	return comments
}

// getIndent returns the leading white space of the line that contains offset.
func getIndent(content []byte, offset int) string {
	line := content[bytes.LastIndexByte(content[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func detectNewline(content []byte) string {
	if firstLine, _, _ := bytes.Cut(content, []byte("\n")); bytes.HasSuffix(firstLine, []byte("\r")) {
		return "\r\n"
	}
	return "\n"
}
