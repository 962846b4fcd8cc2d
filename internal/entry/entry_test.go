package entry

import (
	"reflect"
	"strings"
	"testing"

	"doks-auth/internal/kubeconfig"
)

func newExec(commandLine string) kubeconfig.Exec {
	words := strings.Split(commandLine, " ")
	return kubeconfig.Exec{Command: words[0], Args: words[1:]}
}

var parseTests = []struct {
	commandLine string
	kind        Kind
	// formatted is FormatExec's args, or empty if the command line is no entry.
	formatted string
}{
	{"doks-auth token prod", KindManual, "token prod"},
	{`C:\bin\doks-auth.exe token prod --follow name`, KindManual, "token prod --follow=name"},
	{"doks-auth --region NYC1 --context a token prod", KindManual, "token prod --region=nyc1 --context=a"},
	{
		"op run -- doks-auth -v token --saved-id a --sso=false -- prod", KindManaged,
		"run -- doks-auth token prod --verbose --sso=false --saved-id=a",
	},
	{"wrapper -x token prod --saved-id=a --recheck 0s", KindManaged, "-x token prod --recheck=0s --saved-id=a"},
	{"doks-auth token prod --saved-id=a --saved-id=b --context a", KindManaged, "token prod --context=a --saved-id=b"},
	{commandLine: "other-plugin token prod"},
	{commandLine: "doks-auth token"},
	{commandLine: "doks-auth token prod staging"},
	{commandLine: "doks-auth token prod --follow=tag"},
	{commandLine: "doks-auth token -0 --saved-id=a prod"},
	{commandLine: "doks-auth list"},
}

func TestParse(t *testing.T) {
	for _, test := range parseTests {
		e, ok := Parse(newExec(test.commandLine))
		formatted := strings.Join(e.FormatExec().Args, " ")
		if ok != (test.formatted != "") || ok && (e.Kind != test.kind || formatted != test.formatted) {
			t.Errorf("%s: got %t, kind %d, %q", test.commandLine, ok, e.Kind, formatted)
		}
	}
}

func TestParseDoctl(t *testing.T) {
	const verb = "doctl kubernetes cluster kubeconfig exec-credential "
	staticToken := "doo_v1_" + strings.Repeat("0", 64)
	for _, test := range []struct {
		userName string
		user     kubeconfig.User
		// expected is FormatExec's args, an UnsupportedReason, or empty if the user is not doctl's.
		expected string
	}{
		{
			"do-nyc1-my-prod-admin", kubeconfig.User{Exec: newExec(verb + "--context=Work a")},
			"token my-prod --region=nyc1 --context=work --saved-id=a",
		},
		{
			"mine", kubeconfig.User{Exec: newExec(verb + "--sso-issuer-url=u --sso-local-server-port=9 a")},
			"token a --sso --sso-port=9 --saved-id=a",
		},
		{"mine", kubeconfig.User{Exec: newExec(verb + "--new a")}, "it passes doctl flags that cannot be carried over"},
		{"do-nyc1-prod-admin", kubeconfig.User{Token: staticToken}, "token prod --region=nyc1"},
		{"do-nyc1-prod-admin", kubeconfig.User{Token: "service-account"}, ""},
		{"mine", kubeconfig.User{Token: staticToken}, ""},
	} {
		e, ok := ParseDoctl(test.userName, test.user, nil)
		actual := e.UnsupportedReason
		if ok && actual == "" {
			actual = strings.Join(e.FormatExec().Args, " ")
		}
		if actual != test.expected {
			t.Errorf("%s, %v: got %q", test.userName, test.user.Exec.Args, actual)
		}
	}
}

// A repair changes what an entry records, and nothing else that its args say. TestParse shows which seeds parse.
func FuzzEntryArgs(f *testing.F) {
	for _, test := range parseTests {
		f.Add(test.commandLine)
	}
	f.Fuzz(func(t *testing.T, commandLine string) {
		expected, ok := Parse(newExec(commandLine))
		if !ok {
			return
		}
		expected.Kind = KindManaged
		expected.Saved = Saved{"new", "https://new", "a/b", "now", "team", "fingerprint", "/a file"}
		if actual, ok := Parse(expected.FormatExec()); !ok || !reflect.DeepEqual(actual, expected) {
			t.Fatalf("after a repair %q is %+v, expected %+v", expected.FormatExec().Args, actual, expected)
		}
	})
}
