package sso

import (
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"doks-auth/internal/clierror"
	"doks-auth/internal/process"
)

// RequireInteractive returns an error, with the reason, unless a user can complete a browser login.
// Desktop apps and Terraform's providers are interactive although they have no terminal.
func RequireInteractive(getenv func(string) string, stderrIsTerminal bool) error {
	newError := func(reason string) error {
		return clierror.New(clierror.AccessDenied, "single sign-on needs a user with a browser, and %s", reason).
			WithHint("log in from a terminal first; automation needs a cluster that also accepts tokens, and no --sso")
	}
	// Jenkins and Azure Pipelines do not set CI.
	for _, name := range []string{"CI", "JENKINS_URL", "TF_BUILD"} {
		if !slices.Contains([]string{"", "0", "false"}, strings.ToLower(getenv(name))) {
			return newError("this is a CI job (" + name + " is set)")
		}
	}
	if !stderrIsTerminal && len(listBrowserCommands(getenv, "")) == 0 {
		return newError("there is no terminal, no desktop and no BROWSER")
	}
	return nil
}

// openBrowser reports whether a browser accepted loginURL. It can block for as long as the browser runs.
func openBrowser(ctx context.Context, getenv func(string) string, loginURL string) bool {
	return slices.ContainsFunc(listBrowserCommands(getenv, loginURL), func(args []string) bool {
		return ctx.Err() == nil && process.NewDetachedCommand(args[0], args[1:]...).Run() == nil
	})
}

// listBrowserCommands returns the commands to try, in order. BROWSER is a list like PATH, of programs or of command
// lines in which %s may stand for loginURL. loginURL has no character that is special to a shell.
func listBrowserCommands(getenv func(string) string, loginURL string) [][]string {
	var commands [][]string
	for _, browser := range filepath.SplitList(getenv("BROWSER")) {
		switch _, err := exec.LookPath(browser); {
		case err == nil || runtime.GOOS == "windows":
			commands = append(commands, []string{browser, loginURL})
		case strings.Contains(browser, "%s"):
			commands = append(commands, []string{"/bin/sh", "-c", strings.ReplaceAll(browser, "%s", loginURL)})
		default:
			commands = append(commands, []string{"/bin/sh", "-c", browser + " " + loginURL})
		}
	}
	if len(commands) > 0 {
		return commands
	}
	return listDesktopCommands(getenv, loginURL)
}

// listDesktopCommands returns the commands that open the desktop's default browser, or none if there is no desktop.
func listDesktopCommands(getenv func(string) string, loginURL string) [][]string {
	var commands [][]string
	hasDisplay := getenv("DISPLAY") != "" || getenv("WAYLAND_DISPLAY") != ""
	if hasDisplay && runtime.GOOS != "darwin" && runtime.GOOS != "windows" {
		commands = append(commands, []string{"xdg-open", loginURL})
	}
	// Unlike X11, these desktops are not forwarded over SSH.
	if getenv("SSH_CONNECTION") != "" {
		return commands
	}
	switch runtime.GOOS {
	case "darwin":
		return [][]string{{"/usr/bin/open", loginURL}}
	case "windows":
		return [][]string{{"rundll32", "url.dll,FileProtocolHandler", loginURL}}
	}
	// Under WSL, wslview opens the browser of Windows.
	if _, err := exec.LookPath("wslview"); err == nil {
		commands = append(commands, []string{"wslview", loginURL})
	}
	return commands
}
