package plancheck

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"doks-auth/internal/clierror"
)

const (
	plansDirectory = "../../../testdata/plans/"
	// secret replaces every token and password in the stored plans.
	secret = "hunter2"
)

func TestParsePath_AnyInstanceKey(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringMatching(`[a."\\\[\]]{0,8}`)
		address := fmt.Sprintf("module.a[%q].module.b[0].helm_release.c[%q]",
			key.Draw(t, "outer"), key.Draw(t, "inner"))
		path := parsePath(address)
		if path.String() != address || path.formatBlock() != "module.a.module.b.helm_release.c" {
			t.Fatalf("parsePath(%s) = %q", address, []string(path))
		}
	})
}

func readStoredPlan(tb testing.TB, name string) []byte {
	tb.Helper()
	content, err := os.ReadFile(plansDirectory + name)
	if err != nil {
		tb.Fatal(err)
	}
	return content
}

func TestCheck_TruncatedPlan(t *testing.T) {
	content := readStoredPlan(t, "several.tofu.json")
	rapid.Check(t, func(t *rapid.T) {
		length := rapid.IntRange(1, bytes.LastIndexByte(content, '}')).Draw(t, "length")
		_, err := Check("plan", bytes.NewReader(content[:length]), nil)
		if err == nil || !strings.HasSuffix(err.Error(), "it is truncated") {
			t.Fatalf("got %v, expected a truncation error", err)
		}
	})
}

func TestCheck_InvalidUTF8(t *testing.T) {
	content := readStoredPlan(t, "stale-pin.tofu.json")
	invalid := bytes.ReplaceAll(content, []byte("prod"), []byte("pr\xf6d"))
	findings, err := Check("plan", bytes.NewReader(invalid), nil)
	if err != nil || bytes.Equal(invalid, content) || len(findings) == 0 || !findings[0].IsDanger {
		t.Fatalf("got %v, %v, expected a danger", findings, err)
	}
}

// requireNoSecret fails if the secret is anywhere in the error or the findings for content.
func requireNoSecret(t *testing.T, content []byte) error {
	t.Helper()
	findings, checkErr := Check("plan", bytes.NewReader(content), nil)
	report, err := json.Marshal(findings, jsontext.AllowInvalidUTF8(true))
	if err != nil || strings.Contains(fmt.Sprint(string(report), checkErr), secret) {
		t.Fatalf("the output has the secret or is invalid: %s, %v, %v", report, checkErr, err)
	}
	return checkErr
}

func TestCheck_ReportsNoSecret(t *testing.T) {
	paths, _ := filepath.Glob(plansDirectory + "*.json")
	plansWithSecret := 0
	for _, path := range paths {
		content := readStoredPlan(t, filepath.Base(path))
		if err := requireNoSecret(t, content); err != nil {
			t.Errorf("%s: %v", path, err)
		}
		if bytes.Contains(content, []byte(secret)) {
			plansWithSecret++
		}
	}
	if plansWithSecret == 0 {
		t.Fatalf("no plan in %s contains the secret", plansDirectory)
	}
}

func FuzzCheck(f *testing.F) {
	for _, name := range []string{"several", "deleted-outside", "stale-pin"} {
		f.Add(readStoredPlan(f, name+".tofu.json"))
	}
	f.Add([]byte("PK\x03\x04" + secret))
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := requireNoSecret(t, content); err != nil && !clierror.HasKind(err, clierror.InvalidInput) {
			t.Fatalf("got %v, expected an InvalidInput error", err)
		}
	})
}
