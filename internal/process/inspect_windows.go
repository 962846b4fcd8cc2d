package process

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// basicInformation is PROCESS_BASIC_INFORMATION. It and remoteString hold another process's addresses as integers,
// which the garbage collector must not follow.
type basicInformation struct {
	_          uintptr
	pebAddress uintptr
	_          [3]uintptr
	parentID   uintptr
}

// remoteString is UNICODE_STRING.
type remoteString struct {
	byteCount, _ uint16
	address      uintptr
}

// Inspect describes the process with the given ID.
func Inspect(pid int) (Info, error) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_INFORMATION|windows.PROCESS_VM_READ, false, uint32(pid))
	if err != nil {
		return Info{}, err
	}
	defer windows.CloseHandle(handle)

	var basic basicInformation
	size := uint32(unsafe.Sizeof(basic))
	err = windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic), size, nil)
	if err != nil {
		return Info{}, err
	}
	parameters, err := readMemory[uintptr](handle, basic.pebAddress+unsafe.Offsetof(windows.PEB{}.ProcessParameters), 1)
	if err != nil {
		return Info{}, err
	}
	var layout windows.RTL_USER_PROCESS_PARAMETERS
	commandLine, err := readString(handle, parameters[0]+unsafe.Offsetof(layout.CommandLine))
	if err != nil {
		return Info{}, err
	}
	executable, _ := readString(handle, parameters[0]+unsafe.Offsetof(layout.ImagePathName))
	args, err := windows.DecomposeCommandLine(commandLine)
	return Info{Executable: executable, Args: args, ParentID: int(basic.parentID)}, err
}

func readString(handle windows.Handle, address uintptr) (string, error) {
	header, err := readMemory[remoteString](handle, address, 1)
	if err != nil {
		return "", err
	}
	text, err := readMemory[uint16](handle, header[0].address, int(header[0].byteCount/2))
	return windows.UTF16ToString(text), err
}

func readMemory[T any](handle windows.Handle, address uintptr, count int) ([]T, error) {
	values := make([]T, count)
	buffer := (*byte)(unsafe.Pointer(unsafe.SliceData(values)))
	return values, windows.ReadProcessMemory(handle, address, buffer, uintptr(count)*unsafe.Sizeof(*new(T)), nil)
}

// IsZombie is always false, as Windows has no zombie processes.
func IsZombie(int) bool { return false }
