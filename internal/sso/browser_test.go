package sso_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"doks-auth/internal/clierror"
	"doks-auth/internal/dev/fakeoidc"
	"doks-auth/internal/sso"
)

func TestLogin_BrowserVariable(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{})
	program := filepath.Join(t.TempDir(), "my browser")
	f.writeBrowserProgram(program)
	for _, browser := range []string{
		"sh '" + program + "' --new-window",
		"no-such-browser:false:" + f.browser.Command + ":" + f.browser.Command,
		program,
	} {
		f.env["BROWSER"] = browser
		f.requireLogin()
		if windows := f.browser.TakeWindows(); windows != 1 {
			t.Errorf("%s: %d windows", browser, windows)
		}
	}
}

func TestLogin_PrintsURLWithoutBrowser(t *testing.T) {
	f := newFixture(t, fakeoidc.Settings{})
	for _, browser := range []string{"", "false", "no-such-browser"} {
		f.env["BROWSER"] = browser
		go func() { f.browser.Visit(f.waitForPrintedURL()) }()
		if _, err := f.client.Login(t.Context()); err != nil {
			t.Errorf("%s: %v", browser, err)
		}
	}
}

func TestRequireInteractive(t *testing.T) {
	t.Setenv("PATH", "") // it may have wslview
	for _, c := range []struct {
		env      map[string]string
		terminal bool
		reason   string
	}{
		{map[string]string{}, true, ""},
		{map[string]string{"DISPLAY": ":0"}, false, ""},
		{map[string]string{"WAYLAND_DISPLAY": "wayland-0", "CI": "False"}, false, ""},
		{map[string]string{"SSH_CONNECTION": "x", "BROWSER": "remote-open"}, false, ""},
		{map[string]string{"SSH_CONNECTION": "x"}, false, "no terminal, no desktop and no BROWSER"},
		{map[string]string{"CI": "true", "DISPLAY": ":99", "BROWSER": "chromium"}, true, "CI is set"},
		{map[string]string{"JENKINS_URL": "x"}, true, "JENKINS_URL is set"},
	} {
		err := sso.RequireInteractive(func(name string) string { return c.env[name] }, c.terminal)
		isDenied := clierror.HasKind(err, clierror.AccessDenied) && strings.Contains(err.Error(), c.reason)
		if c.reason == "" && err != nil || c.reason != "" && !isDenied {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

// writeBrowserProgram writes an executable that opens its last argument in the fixture's browser.
func (f *fixture) writeBrowserProgram(path string) {
	script := "#!/bin/sh\nfor last; do :; done\n" + strings.Replace(f.browser.Command, "%s", `"$last"`, 1)
	if err := os.WriteFile(path, []byte(script), 0o700); err != nil {
		f.t.Fatal(err)
	}
}
