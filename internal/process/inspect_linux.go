package process

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Inspect describes the process with the given ID.
func Inspect(pid int) (Info, error) {
	_, parentID, err := readStat(pid)
	if err != nil {
		return Info{}, err
	}
	commandLine, err := os.ReadFile(getProcPath(pid, "cmdline"))
	// The link is unreadable for another user's process.
	executable, _ := os.Readlink(getProcPath(pid, "exe"))
	args := strings.Split(strings.TrimSuffix(string(commandLine), "\x00"), "\x00")
	return Info{Executable: executable, Args: args, ParentID: parentID}, err
}

// IsZombie reports whether a process has exited and was not reaped, as in a container whose PID 1 is sleep.
func IsZombie(pid int) bool {
	state, _, _ := readStat(pid)
	return state == "Z"
}

func readStat(pid int) (state string, parentID int, err error) {
	stat, err := os.ReadFile(getProcPath(pid, "stat"))
	if err != nil {
		return "", 0, err
	}
	// The program name may itself contain a parenthesis.
	_, afterName, _ := strings.CutLast(string(stat), ") ")
	_, err = fmt.Sscan(afterName, &state, &parentID)
	return state, parentID, err
}

func getProcPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }
