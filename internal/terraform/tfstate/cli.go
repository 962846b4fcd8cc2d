package tfstate

import (
	"bytes"
	"context"
	"encoding/json/v2"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

const supportedVersion = 4

// CLI runs Terraform or OpenTofu in the current directory.
type CLI struct{ Program string }

// FindCLI returns the program that wrote the lock file if it is on PATH, or else the other one.
func FindCLI() CLI {
	programs := []string{"terraform", "tofu"}
	if lock, _ := os.ReadFile(".terraform.lock.hcl"); bytes.Contains(lock, []byte(`"tofu init"`)) {
		slices.Reverse(programs)
	}
	index := slices.IndexFunc(programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
	return CLI{programs[max(index, 0)]}
}

// Pull returns the current workspace's state, which is empty before the first apply.
func (c CLI) Pull(ctx context.Context) (*State, error) {
	output, err := c.runStateCommand(ctx, nil, "pull")
	if err != nil {
		return nil, err
	}
	state := new(State)
	if len(bytes.TrimSpace(output)) == 0 {
		return state, nil
	}
	// The decoder's error could quote a secret of the state.
	if json.Unmarshal(output, state) != nil || state.Version != supportedVersion {
		return nil, fmt.Errorf("%s state pull did not print a state of version %d", c.Program, supportedVersion)
	}
	return state, nil
}

// Push writes the state with the next serial. The backend rejects it if another run has written since Pull.
func (c CLI) Push(ctx context.Context, state *State) error {
	state.Serial++
	input, err := json.Marshal(state)
	if err == nil {
		_, err = c.runStateCommand(ctx, input, "push", "-")
	}
	return err
}

func (c CLI) runStateCommand(ctx context.Context, input []byte, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, c.Program, append([]string{"state"}, args...)...)
	// TF_CLI_ARGS could add -force, and a log would hold the state.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "TF_CLI_ARGS") || strings.HasPrefix(variable, "TF_LOG")
	}), "CHECKPOINT_DISABLE=1", "TF_CLI_ARGS=-no-color")
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s state %s: %w: %.600s",
			c.Program, args[0], err, strings.Join(strings.Fields(stderr.String()), " "))
	}
	return output, nil
}
