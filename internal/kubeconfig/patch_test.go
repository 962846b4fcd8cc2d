package kubeconfig

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"pgregory.net/rapid"
)

func TestEncode_ChangesOnlyEditedLines(t *testing.T) {
	const header = "apiVersion: v1\nkind: Config\n"
	setContext := func(name, namespace string) func(*Config) {
		return func(c *Config) { c.SetContext(c.Contexts.Ensure(name), Context{"c", "u", namespace}) }
	}
	setArgs := func(args ...string) func(*Config) {
		exec := Exec{APIVersion: "v1", Command: "x", Args: args, InstallHint: "one two three"}
		return func(c *Config) { c.SetExec(c.Users.Get("u"), exec) }
	}
	// In each diff, a line starts with "<" if only the input has it, and with ">" if only the output has it.
	for name, test := range map[string]struct {
		change func(*Config)
		diff   string
	}{
		"emoji": {func(c *Config) { setContext("🚀 prod", "🧪\uE000")(c); c.SetCurrentContext("🚀 prod") }, `
 contexts:
 - name: 🚀 prod   # 🔥
<  context: {cluster: 🌍, user: u}
>  context: {cluster: c, user: u, namespace: "🧪` + "\uE000" + `"}
>current-context: 🚀 prod`},
		"four spaces": {setContext("b", ""), `
 contexts:
     - name: a
       context:
           cluster: c
           # under a
>    - name: b
>      context:
>          cluster: c
>          user: u

 # about users
 users: []`},
		"wide dashes": {func(c *Config) { c.SetServer(c.Clusters.Ensure("c"), "s", []byte("ca")) }, `
 contexts:
   -   context:
           cluster: c
       name: a
<clusters: [] # none
>clusters: # none
>  -   name: c
>      cluster:
>          server: s
>          certificate-authority-data: Y2E=`},
		"folded by kubectl": {setArgs("token", "--id=2", "last"), `
 users:
 - name: u
   user:
     exec:
       apiVersion: v1
       args:
       - 'token'
       # the cluster
<      - --id=1
>      - --id=2
       - last    # stays
       command: x
       env: null
       installHint: 'one two
         three'
       interactiveMode: Never
       provideClusterInfo: true`},
		"item below its dash": {func(c *Config) { c.Users.Remove(c.Users.Get("a")) }, `
 users:
<-
<  name: a
 -
   name: b`},
		"key on the dash's line": {setContext("a", ""), `
 contexts:
<- context: null
>- context:
>    cluster: c
>    user: u
   name: a`},
		"unedited anchor": {setContext("c", "n1"), `
 contexts:
 - name: a
   context: &shared {cluster: c}
 - {name: b, context: *shared}
 - name: c
<  context: *shared
>  context: {cluster: c, user: u, namespace: n1}`},
		"edited anchor": {setContext("a", "n1"), `
 contexts:
 - name:   a
   context: &shared
     cluster: c
>    user: u
>    namespace: n1
 - name:   b
<  context: *shared
>  context:
>    cluster: c`},
	} {
		t.Run(name, func(t *testing.T) {
			input, expected := header, header
			for line := range strings.Lines(test.diff[1:] + "\n") {
				text := line[min(1, len(line)-1):]
				if line[0] != '>' {
					input += text
				}
				if line[0] != '<' {
					expected += text
				}
			}
			actual, err := rewriteContent([]byte(input), func(c *Config) error {
				test.change(c)
				return nil
			})
			if err != nil || string(actual) != expected {
				t.Errorf("got %v and\n%s\nexpected\n%s", err, actual, expected)
			}
		})
	}
}

func TestEncode_AddThenRemoveRestoresText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		drawSpaces := func(minCount int) string {
			return strings.Repeat(" ", rapid.IntRange(minCount, 4).Draw(t, "spaces"))
		}
		drawGap := func() string {
			return rapid.SampledFrom([]string{"", "", "\n", "# note\n", "\n        # deep 🔥\n\n"}).Draw(t, "gap")
		}
		listIndent, dash, mappingIndent := drawSpaces(0), "-"+drawSpaces(1), drawSpaces(1)
		itemIndent := listIndent + strings.Repeat(" ", len(dash))
		fieldIndent := itemIndent + mappingIndent
		values := []string{"plain", "'a'   # b", `"\u00e9"`, "🚀", "[1,2]", "{a: }", "~", "0x1F",
			"a\n" + fieldIndent + "  b", ">-\n" + fieldIndent + "  a\n" + fieldIndent + "  # b"}
		input := rapid.SampledFrom([]string{"", "---\n"}).Draw(t, "start") + "apiVersion: v1\nkind:   Config\n"
		for _, key := range rapid.Permutation([]string{"cluster", "context", "user"}).Draw(t, "sections") {
			input += drawGap() + key + "s:\n"
			for i := range rapid.IntRange(1, 3).Draw(t, "items") {
				input += fmt.Sprintf("%s%s%sname: n%d\n%s%s:\n%s%sfuture: %s\n", drawGap(), listIndent, dash, i,
					itemIndent, key, drawGap(), fieldIndent, rapid.SampledFrom(values).Draw(t, "value"))
			}
		}
		input += drawGap()

		added, err := rewriteContent([]byte(input), addEntry("new"))
		if err != nil {
			t.Fatalf("%v:\n%s", err, input)
		}
		config, err := clientcmd.Load(added)
		if err != nil || config.AuthInfos["new"].Exec.Command != "/bin/new" ||
			!strings.Contains(string(added), "\n"+fieldIndent+"server: new\n") {
			t.Fatalf("%v: the entry is misread or has another indentation:\n%s", err, added)
		}
		removed, err := rewriteContent(added, func(c *Config) error {
			c.Clusters.Remove(c.Clusters.Get("new"))
			c.Contexts.Remove(c.Contexts.Get("new"))
			c.Users.Remove(c.Users.Get("new"))
			return nil
		})
		if err != nil || string(removed) != input {
			t.Fatalf("%v:\n%s\nbecame\n%s", err, input, removed)
		}
	})
}
