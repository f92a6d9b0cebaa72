//go:build e2e && linux

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// warmUp is long enough that a container which doesn't wait for the proxy's probe finds nobody listening.
const warmUp = 10 * time.Second

// pilotAgent is a stand-in for Istio's agent and proxy. It takes their arguments and uses their ports.
func pilotAgent(args []string) error {
	if len(args) == 0 {
		return errors.New("no subcommand")
	}
	switch args[0] {
	case "istio-iptables":
		return redirect(args[1:])
	case "proxy":
		return proxy()
	case "request":
		flags := flag.NewFlagSet("request", flag.ExitOnError)
		port := flags.String("debug-port", "15000", "")
		_ = flags.Parse(args[1:])
		return call(flags.Arg(0), "http://127.0.0.1:"+*port+"/"+flags.Arg(1))
	}
	return fmt.Errorf("unknown subcommand %q", args[0])
}

func redirect(args []string) error {
	flags := flag.NewFlagSet("istio-iptables", flag.ExitOnError)
	outbound, inbound := flags.String("p", "15001", ""), flags.String("z", "15006", "")
	uid, exempt := flags.String("u", "1337", ""), flags.String("d", "15020,15021", "")
	for _, unused := range []string{"m", "i", "x", "b", "log_output_level"} {
		flags.String(unused, "", "")
	}
	_ = flags.Parse(args)

	var rules []string
	for port := range strings.SplitSeq(*exempt, ",") {
		rules = append(rules, "PREROUTING -p tcp --dport "+port+" -j RETURN")
	}
	rules = append(rules,
		"PREROUTING -p tcp -j REDIRECT --to-ports "+*inbound,
		"OUTPUT -d 127.0.0.1/32 -j RETURN",
		"OUTPUT -m owner --uid-owner "+*uid+" -j RETURN",
		"OUTPUT -p tcp -j REDIRECT --to-ports "+*outbound,
	)
	restore := exec.Command("iptables-restore")
	restore.Stdin = strings.NewReader("*nat\n-A " + strings.Join(rules, "\n-A ") + "\nCOMMIT\n")
	if out, err := restore.CombinedOutput(); err != nil {
		return fmt.Errorf("iptables-restore: %w: %s", err, out)
	}
	return nil
}

type destinationKey struct{}

func proxy() error {
	time.Sleep(warmUp)
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme = "http"
		r.Out.URL.Host, _ = r.In.Context().Value(destinationKey{}).(string)
		r.Out.Header.Set(meshHeader, "1")
	}}
	agent := http.NewServeMux()
	agent.HandleFunc("GET /healthz/ready", func(http.ResponseWriter, *http.Request) {})
	agent.HandleFunc("POST /drain", func(http.ResponseWriter, *http.Request) { log.Print("draining") })

	ended := make(chan error)
	// The readiness port opens last.
	for _, port := range []string{"15001", "15006", "15020", "15021"} {
		listener, err := net.Listen("tcp4", ":"+port)
		if err != nil {
			return err
		}
		server := &http.Server{Handler: agent}
		if port == "15001" || port == "15006" {
			server = &http.Server{Handler: forward, ConnContext: withOriginalDestination}
		}
		go func() { ended <- server.Serve(listener) }()
	}
	log.Print("ready")
	return <-ended
}

// withOriginalDestination asks the kernel where a connection was going before iptables redirected it.
func withOriginalDestination(ctx context.Context, conn net.Conn) context.Context {
	const soOriginalDst = 80
	raw, err := conn.(*net.TCPConn).SyscallConn()
	if err != nil {
		return ctx
	}
	var destination string
	_ = raw.Control(func(fd uintptr) {
		// The answer is a sockaddr_in, and this is the call in syscall whose result is large enough for one.
		if answer, err := syscall.GetsockoptIPv6Mreq(int(fd), syscall.IPPROTO_IP, soOriginalDst); err == nil {
			a := answer.Multiaddr
			destination = netip.AddrPortFrom(netip.AddrFrom4([4]byte(a[4:8])), uint16(a[2])<<8|uint16(a[3])).String()
		}
	})
	return context.WithValue(ctx, destinationKey{}, destination)
}
