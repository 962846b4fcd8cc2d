package testenv

import (
	"io"
	"net"
	"strings"
	"time"

	"doks-auth/internal/dev/fakeapi"
)

// DelayAPIServer gives the cluster an endpoint at which every round trip takes roundTrip, the TCP handshake included.
// It returns the cluster with that endpoint.
func (u User) DelayAPIServer(cluster fakeapi.Cluster, roundTrip time.Duration) fakeapi.Cluster {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	u.RequireNoError(err)
	u.T.Cleanup(func() { listener.Close() })
	target := strings.TrimPrefix(cluster.Endpoint, "https://")
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer client.Close()
				time.Sleep(roundTrip)
				server, err := net.Dial("tcp", target)
				if err != nil {
					return
				}
				go func() {
					defer server.Close()
					copyWithDelay(server, client, roundTrip/2)
				}()
				copyWithDelay(client, server, roundTrip/2)
			}()
		}
	}()
	cluster.Endpoint = "https://" + listener.Addr().String()
	u.API.UpdateCluster(cluster.ID, func(c *fakeapi.Cluster) { c.Endpoint = cluster.Endpoint })
	return cluster
}

// copyWithDelay adds latency without limiting throughput.
func copyWithDelay(destination io.Writer, source io.Reader, delay time.Duration) {
	type chunk struct {
		data []byte
		due  time.Time
	}
	chunks := make(chan chunk, 1024)
	go func() {
		defer close(chunks)
		for {
			buffer := make([]byte, 32<<10)
			n, err := source.Read(buffer)
			chunks <- chunk{buffer[:n], time.Now().Add(delay)}
			if err != nil {
				return
			}
		}
	}()
	for next := range chunks {
		time.Sleep(time.Until(next.due))
		_, _ = destination.Write(next.data)
	}
}
