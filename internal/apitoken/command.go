package apitoken

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/term"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

// An agent that the command starts may keep its stdout open.
const commandWaitDelay = 200 * time.Millisecond

// newCommandCredential identifies the credential by what would be run, without running it.
func newCommandCredential(command string, getenv func(string) string) Credential {
	identity := "command\x00" + command + "\x00" + os.Expand(command, getenv)
	if isRelativeCommand(command) {
		directory, _ := os.Getwd()
		identity += "\x00" + directory
	}
	return Credential{Origin: "the command " + command, Source: Source{Command: command}, commandIdentity: identity}
}

// isRelativeCommand reports whether the command's program is a path relative to the current directory.
func isRelativeCommand(command string) bool {
	program, _, _ := strings.Cut(strings.TrimLeft(command, ` "'`), " ")
	return strings.Contains(filepath.ToSlash(program), "/") && !strings.ContainsAny(program, "=:") &&
		!strings.ContainsAny(program[:1], `/\~$%`)
}

// NeedsCommand reports whether the token is still to come from a token command.
func (c Credential) NeedsCommand() bool { return c.Token == "" }

func (c Credential) runTokenCommand(ctx context.Context) (Credential, error) {
	output, err := runShell(ctx, c.Source.Command)
	if err != nil {
		return c, clierror.New(clierror.NoAPIToken, "cannot get the API token from %s: %s",
			c.Origin, fsutil.DescribeError(err)).
			WithHint("try it in a terminal to see why; its output is never shown, as that may be secret")
	}
	return c.withTokenFromText(output)
}

func runShell(ctx context.Context, command string) ([]byte, error) {
	cmd := newShellCommand(ctx, command)
	// The user must see its prompt. Any stderr but a terminal is a log.
	if term.IsTerminal(int(os.Stderr.Fd())) {
		cmd.Stderr = os.Stderr
	}
	var output limitedBuffer
	cmd.Stdout, cmd.WaitDelay = &output, commandWaitDelay
	err := cmd.Run()
	switch {
	case len(output) > maxTokenTextBytes:
		return nil, fsutil.SizeLimitError(maxTokenTextBytes)
	case err != nil && ctx.Err() != nil:
		return nil, errors.New("it did not exit within --timeout")
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return nil, err
	}
	return output, nil
}

// limitedBuffer closes the pipe of a command that prints too much.
type limitedBuffer []byte

func (b *limitedBuffer) Write(data []byte) (int, error) {
	*b = append(*b, data...)
	if len(*b) > maxTokenTextBytes {
		return 0, fsutil.SizeLimitError(maxTokenTextBytes)
	}
	return len(data), nil
}
