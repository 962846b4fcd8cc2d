package adopt_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kballard/go-shellquote"
	"github.com/rogpeppe/go-internal/txtar"

	"doks-auth/internal/terraform/command"
)

const (
	clusterResource = `
resource "digitalocean_kubernetes_cluster" "this" {
  name = "prod"
}
`
	interpolatedProvider = `
provider "kubernetes" {
  host  = digitalocean_kubernetes_cluster.this.endpoint
  token = digitalocean_kubernetes_cluster.this.kube_config[0].token
}
`
	flatStack = clusterResource + interpolatedProvider
)

// enterStack extracts a txtar archive and changes to its root module. Text before the first marker is main.tf.
func enterStack(t *testing.T, archive string) {
	t.Helper()
	t.Setenv("TF_DATA_DIR", "")
	root := filepath.Join(t.TempDir(), "root")
	requireNoError(t, os.Mkdir(root, 0o755))
	t.Chdir(root)
	parsed := txtar.Parse([]byte(archive))
	for _, file := range append(parsed.Files, txtar.File{Name: "main.tf", Data: parsed.Comment}) {
		writeFile(t, file.Name, string(file.Data))
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	requireNoError(t, os.WriteFile(path, []byte(content), 0o644))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	requireNoError(t, err)
	return string(content)
}

// readTree returns every file of the stack, including those beside the root module.
func readTree(t *testing.T) map[string]string {
	t.Helper()
	tree := map[string]string{}
	requireNoError(t, filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		tree[path] = ""
		if err == nil && !entry.IsDir() {
			tree[path] = readFile(t, path)
		}
		return err
	}))
	return tree
}

func runCommand(t *testing.T, commandLine string) (stdout, stderr string, exitCode int) {
	t.Helper()
	args, err := shellquote.Split(commandLine)
	requireNoError(t, err)
	var stdoutText, stderrText strings.Builder
	exitCode = command.Run(t.Context(), args, &stdoutText, &stderrText)
	return stdoutText.String(), stderrText.String(), exitCode
}

// requireAdoption runs --write, and checks that a second run changes nothing, with the same flags or with none.
func requireAdoption(t *testing.T, flags string) (stderr string) {
	t.Helper()
	_, stderr, exitCode := runCommand(t, "--write "+flags)
	if exitCode != 0 {
		t.Fatalf("--write %s: exit code %d\n%s", flags, exitCode, stderr)
	}
	for _, flags := range []string{flags, ""} {
		if diff, stderr, exitCode := runCommand(t, "--dry-run "+flags); diff != "" || exitCode != 0 {
			t.Fatalf("second run with %q: exit code %d, expected no change:\n%s%s", flags, exitCode, diff, stderr)
		}
	}
	return stderr
}

// requireRejection runs --write, which must fail with message and change no file. It returns the flags of each
// suggested command.
func requireRejection(t *testing.T, flags, message string) (suggestedFlags []string) {
	t.Helper()
	before := readTree(t)
	stdout, stderr, exitCode := runCommand(t, "--write "+flags)
	if exitCode == 0 || stdout != "" || !strings.Contains(stderr, message) {
		t.Fatalf("exit code %d, expected a failure with %q:\n%s%s", exitCode, message, stdout, stderr)
	}
	if !maps.Equal(readTree(t), before) {
		t.Fatal("the failed command changed files")
	}
	pattern := regexp.MustCompile(`run: doks-auth terraform --write (.*)`)
	for _, match := range pattern.FindAllStringSubmatch(stderr, -1) {
		suggestedFlags = append(suggestedFlags, match[1])
	}
	return suggestedFlags
}

// assertContents checks, for each "PATH: TEXT", that the file contains TEXT, with white space collapsed.
// TEXT that starts with ! must be absent.
func assertContents(t *testing.T, expectations ...string) {
	t.Helper()
	for _, expectation := range expectations {
		path, text, _ := strings.Cut(expectation, ": ")
		text, isNegated := strings.CutPrefix(text, "!")
		content := readFile(t, path)
		if strings.Contains(strings.Join(strings.Fields(content), " "), text) == isNegated {
			t.Errorf("expected %s, got:\n%s", expectation, content)
		}
	}
}
