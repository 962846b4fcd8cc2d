package environment

import "cmp"

// Names are the names in the generated file that has the alias, which may be empty.
type Names struct{ Alias string }

// Prefix is the name of the local value that holds the connection. The other local and the variable start with it.
func (n Names) Prefix() string { return n.appendAlias("doks_auth", "_") }

// Variable is the name of the variable that gives consent.
func (n Names) Variable() string { return n.Prefix() + "_replace" }

// Resource is the name of the guard and of the connection.
func (n Names) Resource() string { return cmp.Or(n.Alias, "this") }

// GuardAlias is the alias of the guard's provider configuration.
func (n Names) GuardAlias() string { return n.appendAlias("guard", "_") }

// FileStem is the file's name without its extension.
func (n Names) FileStem() string { return n.appendAlias("doks-auth", "-") }

func (n Names) appendAlias(name, separator string) string {
	if n.Alias == "" {
		return name
	}
	return name + separator + n.Alias
}
