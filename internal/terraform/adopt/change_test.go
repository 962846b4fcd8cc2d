package adopt

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTransaction_Rollback(t *testing.T) {
	changes := []Change{
		{Path: "main.tf", Before: []byte("before"), After: []byte("after")},
		{Path: filepath.Join("a", "b", "launcher"), After: []byte("new")},
		{Path: "new.tf", After: []byte("new")},
	}
	for failingIndex := range changes {
		root, renameCount := t.TempDir(), 0
		if err := os.WriteFile(filepath.Join(root, "main.tf"), []byte("before"), 0o644); err != nil {
			t.Fatal(err)
		}
		failing := transaction{rootPath: root, rename: func(oldPath, newPath string) error {
			renameCount++
			if renameCount > failingIndex {
				return errors.New("injected failure")
			}
			return os.Rename(oldPath, newPath)
		}}
		err := failing.run(changes)
		entries, _ := os.ReadDir(root)
		content, _ := os.ReadFile(filepath.Join(root, "main.tf"))
		if err == nil || len(entries) != 1 || string(content) != "before" {
			t.Errorf("rename %d failed: got %v, the entries %v and the content %q", failingIndex, err, entries, content)
		}
	}
}

func TestWriteChanges_ConcurrentEdit(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "main.tf"), []byte("edited"), 0o644); err != nil {
		t.Fatal(err)
	}
	err := WriteChanges(root, []Change{{Path: "main.tf", Before: []byte("before"), After: []byte("after")}})
	if err == nil || !strings.Contains(err.Error(), "another process changed it") {
		t.Errorf("got %v, expected a conflict", err)
	}
}
