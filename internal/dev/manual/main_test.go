package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const docs = "../../../docs"

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestReferenceIsCurrent(t *testing.T) {
	if readFile(t, docs+"/commands.md") != renderReference() {
		t.Error("docs/commands.md is stale: run make docs")
	}
}

// The end-to-end suite runs docs/examples, so a page may only quote from there.
func TestTerraformExamplesAreTheTestedOnes(t *testing.T) {
	pages := readFile(t, docs+"/terraform.md") + readFile(t, docs+"/../README.md")
	blocks := regexp.MustCompile("(?s)<!-- from (\\S+) -->\n```hcl\n(.*?)```").FindAllStringSubmatch(pages, -1)
	if blockCount := strings.Count(pages, "```hcl"); blockCount == 0 || blockCount != len(blocks) {
		t.Fatalf("%d of %d HCL blocks name their file", len(blocks), blockCount)
	}
	for _, block := range blocks {
		if !strings.Contains(readFile(t, filepath.Join(docs, block[1])), block[2]) {
			t.Errorf("%s does not have:\n%s", block[1], block[2])
		}
	}
}
