package tokencache

import (
	"os"
	"strconv"
	"time"
)

const lastBackgroundKey Key = "last-background"

// PutBackgroundPID records the process ID of a background revalidation.
func (c Cache) PutBackgroundPID(pid int) {
	_ = os.WriteFile(c.getPath(lastBackgroundKey, ""), []byte(strconv.Itoa(pid)), 0o600)
}

// GetBackgroundPID returns what PutBackgroundPID recorded, and how long ago. pid is 0 if there is no record.
func (c Cache) GetBackgroundPID() (pid int, age time.Duration) {
	info, err := os.Stat(c.getPath(lastBackgroundKey, ""))
	if err != nil {
		return 0, 0
	}
	pid, _ = c.readJSON[int](lastBackgroundKey, "")
	return pid, time.Since(info.ModTime())
}
