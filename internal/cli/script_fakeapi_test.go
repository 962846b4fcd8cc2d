package cli_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"

	"doks-auth/internal/dev/fakeapi"
	"doks-auth/internal/dev/testenv"
)

func init() {
	registerCommand("cluster", script.changeCluster)
	registerCommand("api", script.changeAPI)
	registerCommand("new-api-token", script.newAPIToken)
	registerCommand("assert-counts", script.assertCounts)
	registerCommand("reset-counts", func(s script) { s.api.TakeCounts() })
	registerCommand("advance-clock", script.advanceClock)
	registerCommand("skew-local-clock", script.skewLocalClock)
}

// changeCluster add VAR name=..., set VAR ..., delete VAR, replace VAR NEWVAR, or fill N.
// A cluster's variables are $VAR (its ID), $VAR_URL, $VAR_CA and $VAR_INFO (a KUBERNETES_EXEC_INFO).
func (s script) changeCluster() {
	export := func(name string, c fakeapi.Cluster, err error) {
		s.Check(err)
		ca := base64.StdEncoding.EncodeToString(c.CA)
		s.Setenv(name, c.ID)
		s.Setenv(name+"_URL", c.Endpoint)
		s.Setenv(name+"_CA", ca)
		s.Setenv(name+"_INFO", testenv.FormatExecInfo(c.Endpoint, c.CA))
	}
	switch verb, name := s.args[0], s.args[1]; verb {
	case "add":
		c := fakeapi.Cluster{Team: testenv.Team}
		s.setFields(&c)
		c, err := s.api.AddCluster(c)
		export(name, c, err)
	case "set":
		s.api.UpdateCluster(s.Getenv(name), s.setFields)
	case "delete":
		s.api.DeleteCluster(s.Getenv(name))
	case "replace":
		c, err := s.api.ReplaceCluster(s.Getenv(name))
		export(s.args[2], c, err)
	case "fill":
		for i := range s.parseInt(name) {
			_, err := s.api.AddCluster(fakeapi.Cluster{Team: testenv.Team, Name: fmt.Sprint("filler-", i)})
			s.Check(err)
		}
	default:
		s.Fatalf("unknown verb %s", verb)
	}
}

func (s script) setFields(c *fakeapi.Cluster) {
	for key, value := range s.options {
		switch key {
		case "name":
			c.Name = value
		case "team":
			c.Team = value
		case "region":
			c.Region = value
		case "version":
			c.Version = value
		case "state":
			c.Status.State = value
		case "endpoint":
			c.Endpoint = value
		case "tags":
			c.Tags = strings.Split(value, ",")
		case "message":
			c.Status.Message = value
		case "sso": // required, enabled or off
			c.SSO.Enabled, c.SSO.Required = value != "off", value == "required"
		case "issuer":
			c.SSO.IssuerURL = value
		case "client":
			c.SSO.ClientID = value
		case "firewall":
			c.Firewall.Enabled = value == "true"
		default:
			s.Fatalf("unknown field %s", key)
		}
	}
}

// new-api-token VAR TEAM [DENIED-SCOPE...]
func (s script) newAPIToken() { s.Setenv(s.args[0], s.api.NewAPIToken(s.args[1], s.args[2:]...)) }

// api fail ..., clear-faults, revoke API-TOKEN, revoke-issued, or lifetime DURATION.
func (s script) changeAPI() {
	switch s.args[0] {
	case "fail":
		fault := fakeapi.Fault{Header: http.Header{}}
		for key, value := range s.options {
			switch key {
			case "status":
				fault.Status = s.parseInt(value)
			case "times":
				fault.Times = s.parseInt(value)
			case "url":
				fault.URL = value
			case "body":
				fault.Body = value
			case "by":
				fault.Hang, fault.Cut = value == "hanging", value == "cutting"
			default:
				fault.Header.Set(key, value)
			}
		}
		s.api.ClearFaults()
		s.api.InjectFault(fault)
	case "clear-faults":
		s.api.ClearFaults()
	case "revoke":
		s.api.RevokeAPIToken(s.args[1])
	case "revoke-issued":
		s.api.RevokeIssuedTokens()
	case "lifetime":
		s.api.Configure(func(settings *fakeapi.Settings) { settings.Lifetime = s.parseDuration(s.args[1]) })
	default:
		s.Fatalf("unknown verb %s", s.args[0])
	}
}

// assert-counts [requests=N] [issued=N] [probes=N] [connections=N] checks what happened since the last check or
// reset-counts.
func (s script) assertCounts() {
	if len(s.options) == 0 {
		s.Fatalf("nothing to check")
	}
	counts := s.api.TakeCounts()
	got := map[string]int{
		"requests": counts.Requests, "issued": counts.IssuedTokens, "probes": counts.Probes,
		"connections": counts.Connections,
	}
	for key, expected := range s.options {
		if n, ok := got[key]; !ok || n != s.parseInt(expected) {
			s.Fatalf("expected %s=%s, got %+v", key, expected, counts)
		}
	}
}

// advance-clock DURATION lets time pass for everyone.
func (s script) advanceClock() {
	s.api.Configure(func(settings *fakeapi.Settings) { settings.Skew += s.parseDuration(s.args[0]) })
	s.skewLocalClock()
}

// skew-local-clock DURATION moves only the user's clock.
func (s script) skewLocalClock() {
	offset, _ := time.ParseDuration(s.Getenv("CLOCK"))
	s.Setenv("CLOCK", (offset + s.parseDuration(s.args[0])).String())
}
