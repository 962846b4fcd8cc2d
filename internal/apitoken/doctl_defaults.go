package apitoken

import (
	"bufio"
	"bytes"
	"io"
	"slices"
)

// dropCommandDefaults drops the sections in which doctl stores the default of every flag.
// They are nearly all of the file, and parsing them would double the time of a cached call.
// The file is streamed, as even the memory to hold it shows in that time.
func dropCommandDefaults(config io.Reader) ([]byte, error) {
	var kept []byte
	sections := bufio.NewScanner(config)
	sections.Buffer(nil, maxDoctlConfigBytes+1)
	sections.Split(splitSections)
	for sections.Scan() {
		if !isCommandDefaults(sections.Bytes()) {
			kept = append(kept, sections.Bytes()...)
		}
	}
	return kept, sections.Err()
}

// splitSections ends a section before the next line that starts a top-level key.
func splitSections(data []byte, atEOF bool) (advance int, section []byte, err error) {
	for line := range bytes.Lines(data) {
		if first := line[0]; advance > 0 && first > ' ' && first != '#' && first != '-' {
			return advance, data[:advance], nil
		}
		advance += len(line)
	}
	if atEOF && advance > 0 {
		return advance, data, nil
	}
	return 0, nil, nil
}

// isCommandDefaults is false for a section with an anchor too, as a key that we read may refer to it.
func isCommandDefaults(section []byte) bool {
	credentialKeys := []string{"access-token", "api-url", "auth-contexts", "context", "oauth-tokens"}
	heading, _, _ := bytes.Cut(section, []byte("\n"))
	key, opensBlock := bytes.CutSuffix(bytes.TrimSuffix(heading, []byte("\r")), []byte(":"))
	return opensBlock && len(bytes.Trim(key, "abcdefghijklmnopqrstuvwxyz0123456789-")) == 0 &&
		!slices.Contains(credentialKeys, string(key)) &&
		bytes.IndexByte(section, '&') < 0
}
