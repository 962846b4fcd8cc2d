package fakeapi

import (
	"io"
	"maps"
	"net/http"
	"strings"
)

// Fault is a failure that the API gives in place of its response.
type Fault struct {
	// URL limits the fault to requests whose path and query contain it.
	URL string
	// Times is how many requests fail. Zero means all, until ClearFaults.
	Times int

	Status int
	Header http.Header
	Body   string
	// Hang never responds. Cut closes the connection in the middle of a response.
	Hang, Cut bool
}

// InjectFault adds a fault.
func (s *Server) InjectFault(fault Fault) { s.withLock(func() { s.faults = append(s.faults, &fault) }) }

// ClearFaults removes every fault.
func (s *Server) ClearFaults() { s.withLock(func() { s.faults = nil }) }

func (s *Server) takeFault(r *http.Request) *Fault {
	for _, fault := range s.faults {
		if fault.Times < 0 || !strings.Contains(r.URL.RequestURI(), fault.URL) {
			continue
		}
		if fault.Times == 1 {
			fault.Times = -1
		} else if fault.Times > 1 {
			fault.Times--
		}
		return fault
	}
	return nil
}

func (f *Fault) serve(w http.ResponseWriter, r *http.Request) {
	maps.Copy(w.Header(), f.Header)
	switch {
	case f.Hang:
		<-r.Context().Done()
	case f.Cut:
		_, _ = io.WriteString(w, `{"kubernetes_clusters":[{"id":`)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	case f.Body != "":
		w.WriteHeader(f.Status)
		_, _ = io.WriteString(w, f.Body)
	default:
		writeJSON(w, f.Status, apiError{"failure", http.StatusText(f.Status)})
	}
}
