package apitoken

import (
	"strings"
	"testing"
)

func TestTokenInText(t *testing.T) {
	old := strings.Repeat("1a", 32)
	tokens := strings.NewReplacer("ONE", "dop_v1_"+old, "TWO", "dop_v1_"+strings.Repeat("2b", 32), "OLD", old)
	const none, two = "there is none outside its comments", "hold different tokens"
	for text, expected := range map[string]string{
		" ONE\n\n":                              "ONE",
		"Bearer ONE":                            "ONE",
		"region = \"nyc1\"\ndo_token = \"ONE\"": "ONE",
		"ONE\nlogin: me\nurl: https://a/#b":     "ONE",
		"password\ntoken: ONE":                  "ONE",
		"export A=ONE\t# was TWO":               "ONE",
		"B=ONE\nDIGITALOCEAN_TOKEN=$B":          "ONE",
		"A=ONE\rB='ONE'\r#C=TWO":                "ONE",
		"// a = TWO\n/* b =\nTWO */ c = ONE":    "ONE",
		"[do]\n; old = TWO\ntoken = ONE":        "ONE",
		`{"url": "https://a", "token": "ONE"}`:  "ONE",
		"SECRET_KEY=OLD\nA=ONE":                 "ONE",
		"OLD # mine":                            "OLD",
		"A=b\nDIGITALOCEAN_TOKEN=\"OLD\"":       "OLD",
		"SECRET_KEY=OLD":                        none,
		"DIGITALOCEAN_TOKEN=$B":                 none,
		"DIGITALOCEAN_TOKEN=":                   none,
		"# ONE":                                 none,
		"ONE\n# note\nDIGITALOCEAN_TOKEN=TWO":   "lines 1 and 3 " + two,
		"ONE TWO":                               two,
		" \n":                                   "it is empty",
	} {
		found, err := Credential{}.withTokenFromText([]byte(tokens.Replace(text)))
		if expected != tokens.Replace(expected) && found.Token != tokens.Replace(expected) ||
			expected == tokens.Replace(expected) && (err == nil || !strings.Contains(err.Error(), expected)) {
			t.Errorf("%q: got %q, %v; expected %s", text, found.Token, err, expected)
		}
	}
}

func FuzzTokenText(f *testing.F) {
	f.Add("# note\r\nexport DIGITALOCEAN_TOKEN='dop_v1_0123456789abcdef'\r\n")
	f.Add("a\r\nX-Header: b")
	f.Fuzz(func(t *testing.T, text string) {
		found, err := Credential{}.withTokenFromText([]byte(text))
		unsafe := func(r rune) bool { return r <= ' ' || r > '~' }
		if err == nil && (found.Token == "" || strings.ContainsFunc(found.Token, unsafe)) {
			t.Fatalf("%q would go into a header", found.Token)
		}
		if err != nil && Redact(err.Error()) != err.Error() {
			t.Fatalf("the error holds a token: %v", err)
		}
	})
}
