package sso

import (
	"cmp"
	"context"
	"errors"
	"math"
	"net"
	"net/http"
	"strconv"
	"time"

	"doks-auth/internal/clierror"
)

// reminderDelay is when the login URL is printed, for a user who has closed the window or never saw one.
const reminderDelay = 10 * time.Second

// Login runs the authorization code flow in the user's browser, for at most LoginTimeout.
func (c Client) Login(ctx context.Context) (Tokens, error) {
	port := cmp.Or(c.Port, DefaultPort)
	if port < 1 || port > math.MaxUint16 {
		return Tokens{}, clierror.New(clierror.InvalidInput, "--sso-port %d is not a port", port).
			WithHint("give one from 1 to %d that the issuer allows", math.MaxUint16)
	}
	ctx, cancel := context.WithTimeout(ctx, LoginTimeout)
	defer cancel()
	issuer, err := c.discoverIssuer(ctx)
	if err != nil {
		return Tokens{}, err
	}
	listeners, err := listenOnLoopback(port)
	if err != nil {
		return Tokens{}, err
	}
	callback := newCallbackServer(issuer, port)
	server := &http.Server{Handler: callback.newHandler(ctx), ReadHeaderTimeout: requestTimeout}
	defer server.Close()
	for _, listener := range listeners {
		defer listener.Close()
		go server.Serve(listener) //nolint:errcheck // it ends when the listener is closed
	}
	return c.waitForLogin(ctx, callback)
}

// listenOnLoopback binds port on both of localhost's addresses, as a browser may try either.
func listenOnLoopback(port int) ([]net.Listener, error) {
	var listeners []net.Listener
	for _, host := range listLoopbackAddresses() {
		listener, err := net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if err != nil {
			for _, bound := range listeners {
				bound.Close()
			}
			return nil, clierror.New(clierror.Other,
				"port %d, where the browser comes back after the login, is not free (%v)", port, errors.Unwrap(err)).
				WithHint("stop the program that listens there, " +
					"or pass --sso-port with another port that the issuer allows")
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

func listLoopbackAddresses() []string {
	probe, err := net.Listen("tcp", "[::1]:0")
	if err != nil {
		return []string{"127.0.0.1"}
	}
	probe.Close()
	return []string{"127.0.0.1", "::1"}
}

func (c Client) waitForLogin(ctx context.Context, callback *callbackServer) (Tokens, error) {
	start, reminder := time.Now(), time.After(reminderDelay)
	printedURL, opened := callback.formatLoginURL(callback.printedSecret), make(chan bool, 1)
	go func() { opened <- openBrowser(ctx, c.Getenv, callback.formatLoginURL(callback.browserSecret)) }()
	for {
		select {
		case <-callback.done:
			return callback.tokens, callback.err
		case isOpen := <-opened:
			if !isOpen {
				c.Notify("no browser opened; to log in, open %s", printedURL)
				reminder = nil
			}
		case <-reminder:
			c.Notify("waiting for you to log in; if no browser shows the login, open %s", printedURL)
		case <-ctx.Done():
			return Tokens{}, callback.newTimeoutError(time.Since(start).Round(time.Second))
		}
	}
}
