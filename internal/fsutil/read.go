// Package fsutil reads the user's files within limits, and inspects their ownership.
package fsutil

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SizeLimitError reports an input that exceeds this many bytes.
type SizeLimitError int64

func (limit SizeLimitError) Error() string {
	if limit < 1<<20 {
		return fmt.Sprintf("it is larger than the limit of %d KiB", int64(limit>>10))
	}
	return fmt.Sprintf("it is larger than the limit of %d MiB", int64(limit>>20))
}

// NewTextReader turns r into UTF-8 without a byte order mark, and fails past limit bytes.
func NewTextReader(r io.Reader, limit int64) io.Reader {
	return transform.NewReader(http.MaxBytesReader(nil, io.NopCloser(r), limit), unicode.BOMOverride(transform.Nop))
}

// Open opens a file, refusing at once one that is known to be larger than limit.
func Open(ctx context.Context, path string, limit int64) (io.ReadCloser, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case info.Size() > limit:
		return nil, SizeLimitError(limit)
	case !info.Mode().IsRegular():
		return openPipe(ctx, path), nil
	}
	return os.Open(path)
}

// openPipe fails when ctx ends, as a pipe from a locked secret manager would block for ever.
func openPipe(ctx context.Context, path string) io.ReadCloser {
	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() {
		writer.CloseWithError(errors.New("nothing finished writing to it within --timeout"))
	})
	go func() {
		file, err := os.Open(path)
		if err == nil {
			defer file.Close()
			_, err = io.Copy(writer, file)
		}
		writer.CloseWithError(err)
	}()
	return reader
}

// ReadFile returns a whole file as it is stored.
func ReadFile(ctx context.Context, path string, limit int64) ([]byte, error) {
	file, err := Open(ctx, path, limit)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(http.MaxBytesReader(nil, file, limit))
}

// DecodeText turns a whole file into UTF-8 without a byte order mark.
func DecodeText(stored []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), stored)
	return text, err
}

// ResolvePath also expands a leading tilde, which no shell does in --flag=~/x or in a kubeconfig.
func ResolvePath(path string) (string, error) {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, err := os.UserHomeDir()
		return filepath.Join(home, rest), err
	}
	return filepath.Abs(path)
}

// DescribeError formats an error from this package for a message that already names the file.
func DescribeError(err error) string {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err.Error()
	}
	if sizeErr, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return SizeLimitError(sizeErr.Limit).Error()
	}
	return err.Error()
}

// FormatYAMLPosition keeps only the position from a YAML error, whose text may quote a secret.
func FormatYAMLPosition(err error) string {
	if line := regexp.MustCompile(`line \d+`).FindString(err.Error()); line != "" {
		return " near " + line
	}
	return ""
}
