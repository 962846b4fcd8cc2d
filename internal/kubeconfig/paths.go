package kubeconfig

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/util/homedir"

	"doks-auth/internal/clierror"
	"doks-auth/internal/fsutil"
)

// ResolvePaths returns the files that kubectl would read, given its --kubeconfig flag.
func ResolvePaths(flag string, getenv func(string) string) ([]string, error) {
	listed := []string{flag}
	if flag == "" {
		listed = slices.DeleteFunc(filepath.SplitList(getenv("KUBECONFIG")), func(p string) bool { return p == "" })
	}
	if len(listed) == 0 {
		// On Windows this is not always %USERPROFILE%.
		home := homedir.HomeDir()
		if home == "" {
			return nil, clierror.New(clierror.InvalidInput, "there is no home directory to find the kubeconfig in").
				WithHint("name it with --kubeconfig or KUBECONFIG")
		}
		listed = []string{filepath.Join(home, ".kube", "config")}
	}
	var paths []string
	for _, path := range listed {
		path, err := fsutil.ResolvePath(path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return removeDuplicateFiles(paths), nil
}

// removeDuplicateFiles keeps the first path of each file.
func removeDuplicateFiles(paths []string) []string {
	var unique []string
	seenPaths, seenFiles := map[string]bool{}, map[uint64][]fs.FileInfo{}
	for _, path := range paths {
		if seenPaths[path] {
			continue
		}
		seenPaths[path] = true
		if info, err := os.Stat(path); err == nil {
			hash := hashFileIdentity(info)
			if slices.ContainsFunc(seenFiles[hash], func(seen fs.FileInfo) bool { return os.SameFile(seen, info) }) {
				continue
			}
			seenFiles[hash] = append(seenFiles[hash], info)
		}
		unique = append(unique, path)
	}
	return unique
}

// IsSameFile reports whether two absolute paths refer to one file.
func IsSameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(first, second)
}

// FindCandidatePaths returns the lists of files that a running client may have read, the likeliest first: the
// --kubeconfig flag in clientArgs, kubectl's default, and fallbackPath. It omits pipes and missing files.
func FindCandidatePaths(clientArgs []string, getenv func(string) string, fallbackPath string) [][]string {
	var lists [][]string
	for i, flag := range []string{FindKubeconfigFlag(clientArgs), "", fallbackPath} {
		if isDefault := i == 1; flag == "" && !isDefault {
			continue
		}
		paths, _ := ResolvePaths(flag, getenv)
		paths = slices.DeleteFunc(paths, func(path string) bool {
			info, err := os.Stat(path)
			return err != nil || !info.Mode().IsRegular()
		})
		isListed := len(paths) == 1 && slices.ContainsFunc(slices.Concat(lists...), func(path string) bool {
			return IsSameFile(path, paths[0])
		})
		if len(paths) > 0 && !isListed {
			lists = append(lists, paths)
		}
	}
	return lists
}

// FindKubeconfigFlag returns the value of the last --kubeconfig flag in args.
func FindKubeconfigFlag(args []string) (flag string) {
	for i, arg := range args {
		if arg == "--" {
			break
		}
		if path, ok := strings.CutPrefix(arg, "--kubeconfig="); ok {
			flag = path
		} else if arg == "--kubeconfig" && i+1 < len(args) {
			flag = args[i+1]
		}
	}
	return flag
}
