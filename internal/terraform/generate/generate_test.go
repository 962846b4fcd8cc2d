package generate

import (
	"path"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"doks-auth/internal/apitoken"
	"doks-auth/internal/terraform/environment"
)

func generateFiles(t *testing.T, options Options) []File {
	t.Helper()
	files, err := Generate(options)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files[:2] {
		_, diagnostics := hclsyntax.ParseConfig([]byte(file.Content), file.Path, hcl.InitialPos)
		if diagnostics.HasErrors() {
			t.Fatalf("%v\n%s", diagnostics, file.Content)
		}
	}
	return files
}

func TestGenerate_FitsInFiftyLines(t *testing.T) {
	files := generateFiles(t, Options{
		Resource: environment.DigitalOceanType + ".this", Source: apitoken.Source{File: "token"},
		Providers: []Provider{{Name: "kubernetes"}, {Name: "helm"}},
	})
	if lineCount := strings.Count(files[0].Content, "\n"); lineCount > 50 {
		t.Errorf("%d lines:\n%s", lineCount, files[0].Content)
	}
}

func TestGenerate_OnlyRequestedProviders(t *testing.T) {
	files := generateFiles(t, Options{
		Resource:     environment.DigitalOceanType + ".this",
		Providers:    []Provider{{Name: "helm2"}},
		Requirements: []Requirement{GetDefaultRequirement("helm2")},
	})
	text := files[0].Content + files[1].Content
	for part, expected := range map[string]bool{
		`provider "helm"`: true, `version = "~> 2.0"`: true,
		`provider "kubernetes"`: false, "hashicorp/kubernetes": false, "external": false,
	} {
		if strings.Contains(text, part) != expected {
			t.Errorf("expected Contains(%q) to be %t:\n%s", part, expected, text)
		}
	}
}

// The lock file has one checksum for all platforms only if their directories are equal.
func TestGenerate_LaunchersAreEqualOnAllPlatforms(t *testing.T) {
	counts := map[File]int{}
	for _, file := range generateFiles(t, Options{Resource: "module.a", Program: "./my bin/doks-auth"})[3:] {
		file.Path = path.Base(file.Path)
		counts[file]++
	}
	const binary = "terraform-provider-doksauth"
	if len(counts) != 2 || counts[File{binary, "#!/bin/sh\nexec './my bin/" + binary + "' \"$@\"\n", 0o755}] != 6 ||
		counts[File{binary + ".cmd", `@".\my bin\` + binary + ".exe\" %*\r\n", 0o755}] != 6 {
		t.Errorf("got %v", counts)
	}
}

func TestIsExpression(t *testing.T) {
	for expression, expected := range map[string]bool{
		`module.a["e)u#"].id`: true, `one(module.a[*].id)`: true, `"${join("", ["a", "}"])}/$${x"`: true,
		`module.a["eu].id`: false, `a, b`: false, `a) + (b`: false, `a # b`: false, `a /* b */`: false, `"${a"`: false,
	} {
		if isExpression(expression) != expected {
			t.Errorf("%s: expected %t", expression, expected)
		}
	}
}

func FuzzQuoteString(f *testing.F) {
	for _, seed := range []string{`a"b\`, `${x} $${y} %{z`, `module.a["eu"].id`, "$", "a\nb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			text = strings.ToValidUTF8(text, "?")
		}
		expression, diagnostics := hclsyntax.ParseExpression([]byte(quoteString(text)), "", hcl.InitialPos)
		if diagnostics.HasErrors() {
			t.Fatal(diagnostics)
		}
		if value, _ := expression.Value(nil); !value.RawEquals(cty.StringVal(text)) {
			t.Errorf("%q became %#v", text, value)
		}
	})
}
