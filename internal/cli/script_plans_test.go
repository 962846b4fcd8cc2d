package cli_test

import (
	"path/filepath"
	"regexp"
	"strings"
)

func init() { registerCommand("assert-plan-report", script.assertPlanReport) }

// assert-plan-report NAME CODE compares the report on each tool's plan in testdata/plans with NAME.txt.
// The flag that the report suggests must make the plan pass.
func (s script) assertPlanReport() {
	pathPrefix := filepath.Join(s.Getenv("TESTDATA"), "plans", s.args[0])
	for _, plan := range s.requireFiles(pathPrefix + ".*.json") {
		report, _ := s.runBinary(s.parseInt(s.args[1]), []string{"check-plan", plan})
		if report != s.ReadFile(pathPrefix+".txt") {
			s.Fatalf("the report on %s differs from %s.txt:\n%s", plan, pathPrefix, report)
		}
		if s.args[1] != "0" {
			allowFlag := strings.Fields(regexp.MustCompile(`--allow \S+`).FindString(report))
			s.runBinary(0, append([]string{"check-plan", plan}, allowFlag...))
		}
	}
}
