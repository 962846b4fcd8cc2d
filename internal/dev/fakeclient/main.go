// Fakeclient starts a plugin as kubectl and Terraform do, with os/exec, for tests under Wine. It ignores its own
// arguments, which the plugin may inspect, and runs the tab-separated command in PLUGIN_COMMAND.
package main

import (
	"log"
	"os"
	"os/exec"
	"strings"
)

func main() {
	args := strings.Split(os.Getenv("PLUGIN_COMMAND"), "\t")
	plugin := exec.Command(args[0], args[1:]...)
	plugin.Stdout, plugin.Stderr = os.Stdout, os.Stderr
	if err := plugin.Run(); err != nil {
		log.Fatal(err)
	}
}
