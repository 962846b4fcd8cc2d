package apitoken

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"
)

func TestAPIURL(t *testing.T) {
	for raw, expected := range map[string]string{
		"https://api.example":        "https://api.example/",
		"https://api.example/v2/":    "https://api.example/",
		"https://api.example/do":     "https://api.example/do/",
		"http://127.0.0.1:8":         "http://127.0.0.1:8/",
		"http://[::1]:8":             "http://[::1]:8/",
		"http://localhost:8":         "http://localhost:8/",
		"http://api.example":         "",
		"http://127.0.0.1.example":   "",
		"https://me:secret@example/": "",
		"api.example":                "",
	} {
		got, err := parseAPIURL(raw)
		if got != expected || (err == nil) != (expected != "") || err != nil &&
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %q, %v; expected %q", raw, got, err, expected)
		}
	}
}

func TestLoad_DoctlAPIURLOnlyForItsToken(t *testing.T) {
	config := filepath.Join(t.TempDir(), "config.yaml")
	if err := os.WriteFile(config, []byte("access-token: a\napi-url: http://127.0.0.1:1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for variable, expected := range map[string]string{
		"NONE": "http://127.0.0.1:1/", "DIGITALOCEAN_TOKEN": defaultAPIURL,
	} {
		env := map[string]string{configVariable: config, variable: "b"}
		got, err := Load(t.Context(), Source{}, func(name string) string { return env[name] })
		if err != nil || got.APIURL != expected {
			t.Errorf("with %s set: got %q, %v; expected %q", variable, got.APIURL, err, expected)
		}
	}
}

func dropDefaults(t rapid.TB, config string) []byte {
	kept, err := dropCommandDefaults(iotest.HalfReader(strings.NewReader(config)))
	if err != nil {
		t.Fatal(err)
	}
	return kept
}

func TestDroppingCommandDefaultsChangesNothing(t *testing.T) {
	word := rapid.SampledFrom([]string{
		"context", "access-token", "auth-contexts", "apps", "work", "a:", "x\ny:\n  z", "#", "",
	})
	rapid.Check(t, func(t *rapid.T) {
		var text []byte
		for _, key := range rapid.SliceOfDistinct(word, rapid.ID).Draw(t, "keys") {
			part, err := yaml.Marshal(map[string]string{key: word.Draw(t, "value")})
			if rapid.Bool().Draw(t, "section") {
				part, err = yaml.Marshal(map[string]map[string]string{key: rapid.MapOf(word, word).Draw(t, "section")})
			}
			if err != nil {
				t.Fatal(err)
			}
			text = append(text, part...)
		}
		kept := dropDefaults(t, string(text))
		expected, expectedErr := parseDoctlConfig(text)
		got, err := parseDoctlConfig(kept)
		if !reflect.DeepEqual(got, expected) || fmt.Sprint(err) != fmt.Sprint(expectedErr) {
			t.Fatalf("got %+v, %v; expected %+v, %v from:\n%s", got, err, expected, expectedErr, text)
		}
	})
}

func TestCommandDefaultsAreDropped(t *testing.T) {
	const config = "apps:\r\n  list:\r\n    format: a\r\n# note\r\n  get: {}\r\ncontext: work\r\nvpcs:\n- a\nz:\n  b: c"
	if kept := dropDefaults(t, config); string(kept) != "context: work\r\n" {
		t.Errorf("kept %q", kept)
	}
}

func FuzzDoctlConfig(f *testing.F) {
	f.Add("access-token: dop_v1_secret\napps:\n  a: b\n" +
		"auth-contexts:\n  work: &x dop_v1_secret\n  b: *x\ncontext: work\n")
	f.Add(`{"context": [1], "auth-contexts": 3}`)
	f.Fuzz(func(t *testing.T, text string) {
		config, _ := parseDoctlConfig(dropDefaults(t, text))
		for name, token := range config.tokens {
			if token == "" || name != normalizeContextName(name) {
				t.Fatalf("context %q has token %q", name, token)
			}
		}
	})
}

func TestParseDoctlConfig_Anchors(t *testing.T) {
	for _, text := range []string{
		"teams:\n  work: &work a\nauth-contexts:\n  work: *work\n",
		"teams:\n  all: &all {work: a}\nauth-contexts: *all\n",
		"teams: &all\n  work: b\nauth-contexts:\n  <<: *all\n  work: a\n",
		"base: &base\n  auth-contexts: {work: a}\n<<: *base\n",
	} {
		if config, err := parseDoctlConfig(dropDefaults(t, text)); err != nil || config.tokens["work"] != "a" {
			t.Errorf("got %v, %v from:\n%s", config.tokens, err, text)
		}
	}
}
