package clusterexec

import (
	"os"
	"os/exec"
	"os/signal"
)

// Signals receives the signals that would otherwise end this process before it has removed its Directory.
type Signals chan os.Signal

// CatchSignals leaves an ignored signal ignored, so that the command inherits that, as under nohup.
func CatchSignals() Signals {
	signals := make(Signals, len(caughtSignals))
	for _, caught := range caughtSignals {
		if !signal.Ignored(caught) {
			signal.Notify(signals, caught)
		}
	}
	return signals
}

// Run runs cmd and forwards the signals to it. It returns an error only if cmd cannot start.
func (s Signals) Run(cmd *exec.Cmd) (*os.ProcessState, error) {
	// A signal that came before the start has not reached the command, even if it came from the terminal.
	pendingCount := len(s)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState has the result
		close(exited)
	}()
	for {
		select {
		case received := <-s:
			if pendingCount > 0 || !isSentByTerminal(received) {
				_ = cmd.Process.Signal(received)
			}
			pendingCount--
		case <-exited:
			return cmd.ProcessState, nil
		}
	}
}
