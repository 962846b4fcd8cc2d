package apitoken

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"doks-auth/internal/fsutil"
)

const (
	maxTokenTextBytes = 64 << 10
	commentPattern    = `(?m)(?:^|\s)(?:(?:#|//).*|/\*(?s:.*?)\*/)|^\s*;.*`
	// Tokens from before 2022 have no prefix. Other secrets look the same, so only their position identifies them.
	apiTokenPattern = `(?m)(do[op]_v1_[0-9A-Za-z]{8,})|(?:^|DIGITALOCEAN_(?:ACCESS_)?TOKEN *=)[ \t"']*([0-9a-f]{64})\b`
	// A token has 64 digits. Half of them distinguishes a truncated one from a path such as doc_v1_20270106.
	anyTokenPattern = `do[a-z]_v1_[0-9A-Za-z]{32,}`
)

// withTokenFromText finds the one API token outside the comments of a file or of a command's output.
func (c Credential) withTokenFromText(content []byte) (Credential, error) {
	decoded, err := fsutil.DecodeText(content)
	if err != nil {
		return Credential{}, err
	}
	text := string(decoded)
	// Most files hold only the token, and then kubectl need not wait for patterns to compile.
	if strings.Trim(trimToken(text), alphanumerics+"_-") == "" {
		return c.withToken(text)
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = regexp.MustCompile(commentPattern).ReplaceAllStringFunc(text, func(comment string) string {
		return strings.Repeat("\n", strings.Count(comment, "\n"))
	})
	pattern, firstToken, firstLine := regexp.MustCompile(apiTokenPattern), "", 0
	for i, line := range strings.Split(text, "\n") {
		for _, match := range pattern.FindAllStringSubmatch(line, -1) {
			token := cmp.Or(match[1], match[2])
			if firstToken == "" {
				firstToken, firstLine = token, i+1
			} else if token != firstToken {
				cause := fmt.Sprintf("lines %d and %d hold different tokens", firstLine, i+1)
				return Credential{}, c.newInvalidTokenError(cause).
					WithHint("keep one, and remove the other or comment it out with #")
			}
		}
	}
	if firstToken == "" {
		return Credential{}, c.newInvalidTokenError("there is none outside its comments").
			WithHint("store the token itself there; it starts with dop_v1_")
	}
	return c.withToken(firstToken)
}

// LooksLikeToken reports whether a command-line argument holds a DigitalOcean token.
func LooksLikeToken(arg string) bool {
	const digitCount = 64
	arg = strings.TrimSpace(arg)
	prefix := strings.TrimRight(arg, "0123456789abcdef")
	return Redact(arg) != arg || len(arg)-len(prefix) == digitCount && (prefix == "" || strings.HasSuffix(prefix, "="))
}

// Redact hides anything in text that has the form of a DigitalOcean token.
func Redact(text string) string {
	if !strings.Contains(text, "_v1_") {
		return text
	}
	return regexp.MustCompile(anyTokenPattern).ReplaceAllString(text, "[redacted]")
}
