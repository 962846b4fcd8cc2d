package cli_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

func init() {
	registerCommand("copy-expanded", script.copyExpanded)
	registerCommand("resave-as", script.resaveAs)
	registerCommand("replace-text", script.replaceText)
	registerCommand("assert-file-count", script.assertFileCount)
	registerCommand("set-mode", script.setMode)
	registerCommand("assert-mode", script.assertMode)
}

// copy-expanded FROM TO copies a file with the script's variables filled in.
func (s script) copyExpanded() {
	to := s.MkAbs(s.args[1])
	s.Check(os.MkdirAll(filepath.Dir(to), 0o700))
	s.Check(os.WriteFile(to, []byte(os.Expand(s.ReadFile(s.args[0]), s.Getenv)), 0o600))
}

// resave-as FILE HOW... saves a file again with crlf, a bom, as utf16, or padded to more than N bytes.
func (s script) resaveAs() {
	text := s.ReadFile(s.args[0])
	for _, how := range s.args[1:] {
		var err error
		switch how {
		case "crlf":
			text = strings.ReplaceAll(text, "\n", "\r\n")
		case "bom":
			text = "\ufeff" + text
		case "utf16":
			text, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		default:
			text += strings.Repeat("\n", s.parseInt(how))
		}
		s.Check(err)
	}
	s.Check(os.WriteFile(s.MkAbs(s.args[0]), []byte(text), 0o600))
}

func (s script) globFiles(pattern string) []string {
	paths, err := filepath.Glob(s.MkAbs(pattern))
	s.Check(err)
	return paths
}

// replace-text GLOB OLD NEW replaces text in files that must all hold it. \n is a line break.
func (s script) replaceText() {
	from, to := strings.ReplaceAll(s.args[1], `\n`, "\n"), strings.ReplaceAll(s.args[2], `\n`, "\n")
	for _, path := range s.requireFiles(s.args[0]) {
		text := s.ReadFile(path)
		if !strings.Contains(text, from) {
			s.Fatalf("%s lacks the text", path)
		}
		s.Check(os.WriteFile(path, []byte(strings.ReplaceAll(text, from, to)), 0o600))
	}
}

// assert-file-count GLOB N
func (s script) assertFileCount() {
	if paths := s.globFiles(s.args[0]); len(paths) != s.parseInt(s.args[1]) {
		s.Fatalf("found %q", paths)
	}
}

// set-mode GLOB OCTAL
func (s script) setMode() {
	for _, path := range s.requireFiles(s.args[0]) {
		s.Check(os.Chmod(path, s.parseMode(s.args[1])))
	}
}

// assert-mode GLOB OCTAL
func (s script) assertMode() {
	for _, path := range s.requireFiles(s.args[0]) {
		info, err := os.Stat(path)
		s.Check(err)
		if info.Mode().Perm() != s.parseMode(s.args[1]) {
			s.Fatalf("%s has mode %o", path, info.Mode().Perm())
		}
	}
}

func (s script) parseMode(octal string) os.FileMode {
	mode, err := strconv.ParseUint(octal, 8, 32)
	s.Check(err)
	return os.FileMode(mode)
}

// requireFiles is glob for a command that would check nothing without a file.
func (s script) requireFiles(pattern string) []string {
	paths := s.globFiles(pattern)
	if len(paths) == 0 {
		s.Fatalf("no file matches")
	}
	return paths
}
