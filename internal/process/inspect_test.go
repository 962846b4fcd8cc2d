package process

import (
	"os"
	"reflect"
	"slices"
	"testing"
)

func TestInspect_CurrentProcess(t *testing.T) {
	info, err := Inspect(os.Getpid())
	executable, _ := os.Executable()
	if err != nil || !slices.Equal(info.Args, os.Args) || info.ParentID != os.Getppid() ||
		info.Executable != executable {
		t.Errorf("Inspect returned %+v, %v", info, err)
	}
}

func TestParseProcArgs(t *testing.T) {
	for data, expected := range map[string]Info{
		"\x03\x00\x00\x00/bin/kubectl\x00\x00\x00k\x00\x00get\x00HOME=/\x00": {
			Executable: "/bin/kubectl", Args: []string{"k", "", "get"},
		},
		"\x05\x00\x00\x00/bin/kubectl\x00k\x00get": {},
		"\x00\x00\x00\x00/bin/kubectl\x00":         {},
		"\x01":                                     {},
	} {
		actual, err := parseProcArgs([]byte(data))
		if !reflect.DeepEqual(actual, expected) || (err != nil) != (expected.Args == nil) {
			t.Errorf("parseProcArgs(%q) returned %+v, %v", data, actual, err)
		}
	}
}
