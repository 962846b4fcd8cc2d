package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// valuelessFlag is a boolean that help shows without [=true|false].
type valuelessFlag struct{ pflag.Value }

func (valuelessFlag) Type() string { return "boolfunc" }

// hideBooleanValues leaves that suffix only on flags that are on by default, as no other needs a value.
func hideBooleanValues(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() == "bool" && flag.DefValue == "false" {
			flag.Value = valuelessFlag{flag.Value}
		}
	})
	for _, sub := range cmd.Commands() {
		hideBooleanValues(sub)
	}
}
