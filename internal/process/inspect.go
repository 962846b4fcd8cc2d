package process

import (
	"encoding/binary"
	"errors"
	"strings"
)

// Info describes a running process.
type Info struct {
	// Executable is the path of its binary, or empty if the system does not reveal it.
	Executable string
	// Args includes the program name.
	Args     []string
	ParentID int
}

// parseProcArgs parses macOS's kern.procargs2: argc, the executable's path, NUL padding, then argv and the environment.
func parseProcArgs(data []byte) (Info, error) {
	const argcSize = 4
	if len(data) < argcSize {
		return Info{}, errors.New("kern.procargs2 has no argument count")
	}
	argCount := int(binary.LittleEndian.Uint32(data))
	executable, rest, _ := strings.Cut(string(data[argcSize:]), "\x00")
	fields := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	if argCount == 0 || argCount > len(fields) {
		return Info{}, errors.New("kern.procargs2 is truncated")
	}
	return Info{Executable: executable, Args: fields[:argCount]}, nil
}
