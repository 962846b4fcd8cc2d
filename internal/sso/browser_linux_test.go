package sso_test

import (
	"path/filepath"
	"testing"

	"doks-auth/internal/dev/fakeoidc"
	"doks-auth/internal/sso"
)

// WSL has a display only with WSLg, and often has no xdg-open.
func TestLogin_WSLView(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{})
	directory := t.TempDir()
	t.Setenv("PATH", directory)
	f.writeBrowserProgram(filepath.Join(directory, "wslview"))
	for _, env := range []map[string]string{{}, {"DISPLAY": ":0"}} {
		f.env = env
		if err := sso.RequireInteractive(f.client.Getenv, false); err != nil {
			t.Fatalf("%v: %v", env, err)
		}
		f.requireLogin()
	}
	f.env = map[string]string{"SSH_CONNECTION": "x"}
	if sso.RequireInteractive(f.client.Getenv, false) == nil {
		t.Error("wslview counts as a desktop over SSH")
	}
}
