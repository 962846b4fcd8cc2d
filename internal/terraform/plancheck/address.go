package plancheck

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// addressPath is an address or a reference, split into steps such as pool["a"].
type addressPath []string

var stepPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:[^."]|"(?:[^"\\]|\\.)*")+`) })

func parsePath(text string) addressPath { return stepPattern().FindAllString(text, -1) }

func (p addressPath) String() string { return strings.Join(p, ".") }

func trimKey(step string) string {
	name, _, _ := strings.Cut(step, "[")
	return name
}

// formatBlock returns the address without instance keys, which identifies a block of the configuration.
func (p addressPath) formatBlock() string {
	names := make(addressPath, len(p))
	for i, step := range p {
		names[i] = trimKey(step)
	}
	return names.String()
}

// matchesInstance reports whether p selects instance. A step without a key selects every key.
func (p addressPath) matchesInstance(instance addressPath) bool {
	return slices.EqualFunc(p, instance, func(step, other string) bool {
		return step == other || step == trimKey(other)
	})
}
