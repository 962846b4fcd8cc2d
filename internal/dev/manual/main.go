// Manual generates what is written from the commands. With no argument it prints the command reference. Given a
// directory, it writes the man pages and the completion scripts there.
package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"doks-auth/internal/cli"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Print(renderReference())
	} else if err := writeManPagesAndCompletions(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func renderReference() string {
	var page strings.Builder
	page.WriteString("# Command reference\n\n<!-- Generated from the commands by make docs. -->\n\n")
	root := cli.NewCommandTree()
	fmt.Fprintf(&page, "%s\n\n## Exit codes\n\n| Code | Meaning |\n|---|---|\n", root.Long)
	for code, meaning := range cli.DescribeExitCodes() {
		fmt.Fprintf(&page, "| %d | %s |\n", code, meaning)
	}
	writeCommands(&page, root)
	return page.String()
}

func writeCommands(page *strings.Builder, parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if cmd.HasSubCommands() {
			writeCommands(page, cmd)
			continue
		}
		text := cmd.Long
		if text == "" {
			text = cmd.Short + "."
		}
		fmt.Fprintf(page, "\n## %s\n\n%s\n\n```text\n%s\n",
			strings.TrimPrefix(cmd.CommandPath(), "doks-auth "), text, cmd.UseLine())
		if flags := cmd.Flags().FlagUsages(); flags != "" {
			fmt.Fprintf(page, "\n%s", flags)
		}
		if cmd.Example != "" {
			fmt.Fprintf(page, "\nExamples:\n%s\n", cmd.Example)
		}
		page.WriteString("```\n")
	}
}

func writeManPagesAndCompletions(dir string) error {
	man, completions := filepath.Join(dir, "man"), filepath.Join(dir, "completions")
	for _, directory := range []string{man, completions} {
		if err := cmp.Or(os.RemoveAll(directory), os.MkdirAll(directory, 0o755)); err != nil {
			return err
		}
	}
	root := cli.NewCommandTree()
	root.DisableAutoGenTag = true
	root.Long += "\n\n# EXIT STATUS\n"
	for code, meaning := range cli.DescribeExitCodes() {
		root.Long += fmt.Sprintf("\n**%d** %s\n", code, meaning)
	}
	if err := doc.GenManTree(root, &doc.GenManHeader{Source: "doks-auth", Manual: "doks-auth manual"},
		man); err != nil {
		return err
	}
	for shell, suffix := range map[string]string{"bash": "bash", "zsh": "zsh", "fish": "fish", "powershell": "ps1"} {
		var script bytes.Buffer
		code := cli.Run(cli.Process{Args: []string{"completion", shell}, Stdout: &script, Stderr: os.Stderr})
		if code != 0 {
			return fmt.Errorf("completion %s gave exit code %d", shell, code)
		}
		if err := os.WriteFile(filepath.Join(completions, "doks-auth."+suffix), script.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
