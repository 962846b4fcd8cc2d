package kubeconfig

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"pgregory.net/rapid"
)

// addEntry returns a change that puts text in every field that an edit can set.
func addEntry(text string) func(*Config) error {
	return func(c *Config) error {
		c.SetServer(c.Clusters.Ensure(text), text, []byte("ca"))
		c.SetContext(c.Contexts.Ensure(text), Context{text, text, text})
		c.SetExec(c.Users.Ensure(text), Exec{
			APIVersion: "v1", Command: "/bin/" + text, Args: []string{text}, Env: []Variable{{text, text}},
		})
		return nil
	}
}

// client-go must read any name as the text that it is, and find everything else as it was.
func TestEncode_ClientGoReadsAnyName(t *testing.T) {
	name := rapid.OneOf(
		rapid.SampledFrom([]string{
			"yes", "No", "y", "null", "~", "1e3", "0o7", "1_0", "+1", ".5", "12:30", "2027-01-04",
			"<<", "=", "a: b", "- a", "#a", "*a", "{a}", "a #b", "'", `"`,
		}),
		rapid.StringMatching(`[[:print:]é日🚀]{1,12}`),
	)
	rapid.Check(t, func(t *rapid.T) {
		before := api.NewConfig()
		for _, other := range rapid.SliceOfN(name, 0, 4).Draw(t, "others") {
			before.Clusters[other] = &api.Cluster{Server: other}
			before.AuthInfos[other] = &api.AuthInfo{Token: other}
			before.Contexts[other] = &api.Context{Cluster: other, AuthInfo: other, Namespace: other}
		}
		content, err := clientcmd.Write(*before)
		if err != nil {
			t.Fatal(err)
		}
		if before, err = clientcmd.Load(content); err != nil {
			t.Fatal(err)
		}
		alias := name.Draw(t, "alias")
		if content, err = rewriteContent(content, addEntry(alias)); err != nil {
			t.Fatal(err)
		}
		after, err := clientcmd.Load(content)
		if err != nil {
			t.Fatalf("%v:\n%s", err, content)
		}
		user, context := after.AuthInfos[alias], after.Contexts[alias]
		if user == nil || context == nil || context.Namespace != alias || user.Token != "" ||
			user.Exec.Command != "/bin/"+alias || !slices.Equal(user.Exec.Args, []string{alias}) ||
			user.Exec.Env[0].Value != alias {
			t.Fatalf("the entry is misread:\n%s", content)
		}
		for _, config := range []*api.Config{before, after} {
			delete(config.Clusters, alias)
			delete(config.AuthInfos, alias)
			delete(config.Contexts, alias)
		}
		if !reflect.DeepEqual(before, after) {
			t.Fatalf("another entry changed:\n%s", content)
		}
	})
}

func TestEncode_UnusualYAMLKeepsItsMeaning(t *testing.T) {
	content := []byte(`clusters: [{name: shadowed}]
clusters:
- {name: a, cluster: &a {server: a, proxy-url: a}}
- {name: b, cluster: &b {server: b, tls-server-name: b}}
- {name: before, cluster: {server: own, <<: *a}}
- {name: after, cluster: {<<: *a, server: own}}
- {name: both, cluster: {<<: [*a, *b]}}
- {name: two-merges, cluster: {<<: *a, server: own, <<: *b}}
- {name: lost, name: repeated, cluster: {server: first, server: last}}
- {name: twice, cluster: {proxy-url: a}, cluster: {server: b}}
- {name: unwritten, cluster: {insecure-skip-tls-verify: , server}}
- name: folded
  cluster:
    server: >
      one
        indented
      two
---
clusters: [{name: second}]
---
{ not YAML
`)
	before, err := clientcmd.Load(content)
	if err != nil {
		t.Fatal(err)
	}
	content, err = rewriteContent(content, func(c *Config) error {
		if len(c.Clusters.All()) != len(before.Clusters) {
			t.Errorf("read %d clusters, expected %d", len(c.Clusters.All()), len(before.Clusters))
		}
		for _, it := range c.Clusters.All() {
			expected := before.Clusters[it.Name]
			if expected == nil || it.Fields.Server != expected.Server || it.Fields.ProxyURL != expected.ProxyURL {
				t.Errorf("read %s as %+v, expected %+v", it.Name, it.Fields, expected)
			}
		}
		return addEntry("new")(c)
	})
	if err != nil {
		t.Fatal(err)
	}
	after, err := clientcmd.Load(content)
	if err != nil {
		t.Fatal(err)
	}
	if delete(after.Clusters, "new"); !reflect.DeepEqual(before.Clusters, after.Clusters) {
		t.Errorf("the meaning changed:\n%s", content)
	}
	const laterDocuments = "\n---\nclusters: [{name: second}]\n---\n{ not YAML\n"
	for _, kept := range []string{"shadowed", "server: first", laterDocuments} {
		if !strings.Contains(string(content), kept) {
			t.Errorf("%q is lost:\n%s", kept, content)
		}
	}
}

// Whichever users are removed, every comment that is not inside one of them stays.
func TestRemove_KeepsSurroundingComments(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var content strings.Builder
		var comments []string
		drawComment := func(prefix, suffix string) {
			if rapid.Bool().Draw(t, "comment") {
				comments = append(comments, fmt.Sprintf("# c%d.", len(comments)))
				content.WriteString(prefix + comments[len(comments)-1] + suffix)
			}
		}
		indent := rapid.SampledFrom([]string{"", "  "}).Draw(t, "indent")
		drawCommentLines := func() {
			for range 2 {
				margin := rapid.SampledFrom([]string{"", indent}).Draw(t, "margin")
				blankLine := rapid.SampledFrom([]string{"", "\n"})
				drawComment(blankLine.Draw(t, "above")+margin, "\n"+blankLine.Draw(t, "below"))
			}
		}
		drawComment("", "\n")
		content.WriteString("users:")
		drawComment(" ", "")
		content.WriteString("\n")
		names := []string{"a", "b", "c"}[:rapid.IntRange(1, 3).Draw(t, "users")]
		for _, name := range names {
			drawCommentLines()
			fmt.Fprintf(&content, "%[1]s- name: %[2]s\n%[1]s  user:\n%[1]s    token: t\n", indent, name)
		}
		drawCommentLines()
		content.WriteString(rapid.SampledFrom([]string{"", "kind: Config\n"}).Draw(t, "end"))

		removed := rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, len(names), rapid.ID).Draw(t, "removed")
		after, err := rewriteContent([]byte(content.String()), func(c *Config) error {
			for _, name := range removed {
				c.Users.Remove(c.Users.Get(name))
			}
			return nil
		})
		if err != nil {
			t.Fatalf("%v:\n%s", err, &content)
		}
		config, err := clientcmd.Load(after)
		isMiscounted := func(comment string) bool { return strings.Count(string(after), comment) != 1 }
		if err != nil || len(config.AuthInfos) != len(names)-len(removed) ||
			slices.ContainsFunc(comments, isMiscounted) {
			t.Fatalf("%v: without %q,\n%s\nbecame\n%s", err, removed, &content, after)
		}
	})
}

func FuzzKubeconfig(f *testing.F) {
	validSeeds := []string{
		"# c\nusers:\n- name: new # d\n  user: {token: t, token: u, exec: {args: [token, a]}}\n" +
			"clusters: &x []\ncontexts: *x\n",
		`{"users":[{"name":"a","user":null}],"current-context":"a"}`,
		"users:\n  -\n    user:\n      token: |\n        # t\n      <<: {exec: ~}\n    name: new\n? contexts\n: []",
		"---\n...\n---\na: &a [*a]",
	}
	for _, seed := range validSeeds {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		saved, err := rewriteContent(content, addEntry("new"))
		if err != nil {
			if slices.Contains(validSeeds, string(content)) {
				t.Fatalf("a valid seed is rejected: %v", err)
			}
			return
		}
		_, err = rewriteContent(saved, func(c *Config) error {
			user := c.Users.Get("new")
			if user == nil || !slices.Equal(user.Fields.Exec.Args, []string{"new"}) ||
				user.Fields.StaticCredential != "" {
				t.Fatalf("the user is not there:\n%s", saved)
			}
			c.Users.Remove(user)
			return nil
		})
		if err != nil {
			t.Fatalf("%v:\n%s", err, saved)
		}
	})
}
