package cli_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func init() { registerCommand("convert-cache-to-format-1", script.convertCacheToFormat1) }

// convert-cache-to-format-1 NAME removes the cluster list, and copies the only record to the key of a cluster name.
func (s script) convertCacheToFormat1() {
	directory := s.Getenv("CACHE")
	s.Check(os.Remove(s.requireFiles(filepath.Join(directory, "*.clusters"))[0]))
	path := s.requireFiles(filepath.Join(directory, "*.json"))[0]
	parts := []string{s.api.URL + "/", s.Getenv("DIGITALOCEAN_TOKEN"), s.args[0], ""}
	key := fmt.Sprintf("%.16x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
	record := strings.Replace(s.ReadFile(path), strings.TrimSuffix(filepath.Base(path), ".json"), key, 1)
	s.Check(os.WriteFile(filepath.Join(directory, key+".json"), []byte(record), 0o600))
}
