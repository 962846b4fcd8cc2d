package plancheck

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"strconv"
	"strings"
)

// term is a reference or a constant string in the expression of an argument.
type term struct {
	argument, constant string
	reference          addressPath
}

// maxTermDepth bounds the cost of StackPointer, which is linear in the depth. Real expressions nest about 8 deep.
const maxTermDepth = 32

// listTerms returns the terms of a block's expressions, including those of nested blocks.
func listTerms(expressions jsontext.Value) []term {
	var terms []term
	decoder, previous := jsontext.NewDecoder(bytes.NewReader(expressions), lenientOptions), ""
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		container, tokenCount := decoder.StackIndex(decoder.StackDepth())
		isObjectKey := container == '{' && tokenCount%2 == 1
		if token.Kind() != '"' || isObjectKey || decoder.StackDepth() > maxTermDepth {
			previous = ""
			continue
		}
		text, pointer := token.String(), decoder.StackPointer()
		switch {
		case pointer.LastToken() == "constant_value":
			terms = append(terms, term{argument: pointer.Parent().LastToken(), constant: text})
		case pointer.Parent().LastToken() == "references":
			// The plan lists the prefixes of a reference after it. A prefix before it tests the collection, as in
			// length(x) > 0 ? x[0] : "".
			last := len(terms) - 1
			if last >= 0 && terms[last].reference.String() == previous && strings.HasPrefix(text, previous+"[") {
				terms = terms[:last]
			}
			if !strings.HasPrefix(previous, text+".") && !strings.HasPrefix(previous, text+"[") {
				terms = append(terms, term{argument: pointer.Parent().Parent().LastToken(), reference: parsePath(text)})
			}
			previous = text
		}
	}
	return terms
}

// getAttribute returns the part of value at a path such as node_pool.0.size, without quotes.
// It returns "" for a value that is null, or unknown until the apply.
func getAttribute(value jsontext.Value, path string) string {
	for step := range strings.SplitSeq(path, ".") {
		var fields map[string]jsontext.Value
		var elements []jsontext.Value
		index, err := strconv.ParseUint(step, 10, 31)
		if err == nil && json.Unmarshal(value, &elements, lenientOptions) == nil && int(index) < len(elements) {
			value = elements[index]
		} else {
			_ = json.Unmarshal(value, &fields, lenientOptions)
			value = fields[step]
		}
	}
	if value.Kind() == 'n' {
		return ""
	}
	return strings.Trim(string(value), `"`)
}
