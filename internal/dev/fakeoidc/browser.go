package fakeoidc

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// Browser opens each URL that its command is given, and follows redirects with their cookies.
type Browser struct {
	// Command is the value for BROWSER.
	Command string

	urlFile string // has a line for each window
	client  *http.Client
	stop    chan struct{}

	mu                         sync.Mutex
	openedCount, reportedCount int
	page                       string
}

// NewBrowser starts a browser that keeps a file in dir. A nil transport is the default one.
func NewBrowser(dir string, transport http.RoundTripper) *Browser {
	jar, _ := cookiejar.New(nil)
	b := &Browser{
		urlFile: filepath.Join(dir, ".browser-windows"), stop: make(chan struct{}),
		client: &http.Client{Jar: jar, Transport: transport, Timeout: time.Minute},
	}
	b.Command = "echo %s >>" + shellescape.Quote(b.urlFile)
	go func() {
		for {
			select {
			case <-b.stop:
				return
			case <-time.After(10 * time.Millisecond):
				b.Page()
			}
		}
	}()
	return b
}

// Close stops the browser.
func (b *Browser) Close() { close(b.stop) }

// Page opens the URLs that are waiting, and returns where the last one led.
func (b *Browser) Page() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	lines, err := os.ReadFile(b.urlFile)
	if err != nil {
		return b.page // no window has opened yet, or the test is over and its directory is gone
	}
	for _, target := range strings.Fields(string(lines))[b.openedCount:] {
		b.openedCount++
		b.page = b.Visit(target)
	}
	return b.page
}

// Visit returns the page at a URL, or the text of the error.
func (b *Browser) Visit(target string) string {
	response, err := b.client.Get(target)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	if err != nil {
		return err.Error()
	}
	return string(page)
}

// TakeWindows returns how many windows were opened since its last call.
func (b *Browser) TakeWindows() (windows int) {
	b.Page()
	b.mu.Lock()
	defer b.mu.Unlock()
	windows, b.reportedCount = b.openedCount-b.reportedCount, b.openedCount
	return windows
}
