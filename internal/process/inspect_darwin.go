package process

import "golang.org/x/sys/unix"

// Inspect describes the process with the given ID.
func Inspect(pid int) (Info, error) {
	kernelInfo, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Info{}, err
	}
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil {
		return Info{}, err
	}
	info, err := parseProcArgs(data)
	info.ParentID = int(kernelInfo.Eproc.Ppid)
	return info, err
}

// IsZombie is always false, as launchd reaps every orphan.
func IsZombie(int) bool { return false }
