package server

import (
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/spf13/pflag"

	"podprelude.io/podprelude/certs"
	"podprelude.io/podprelude/injector"
	"podprelude.io/podprelude/status/controller"
)

// Options configure one replica.
type Options struct {
	Injector *injector.Injector
	// Namespace is our own. It holds the certificate's Secret and the controller's Lease.
	Namespace string

	WebhookAddr string
	// MetricsAddr and HealthAddr are off when empty.
	MetricsAddr, HealthAddr string
	ShutdownDelay           time.Duration

	// CertDir, if set, takes the place of Certs.
	CertDir string
	Certs   certs.Options

	Controller       bool
	Verdicts         controller.Options
	LeaderElect      bool
	LeaderElectionID string
}

// BindFlags registers a flag, with its default, for each option but Injector and Namespace.
func (o *Options) BindFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.WebhookAddr, "webhook-addr", ":9443", "Address of the webhook")
	flags.StringVar(&o.MetricsAddr, "metrics-addr", "", "Address of /metrics; off when empty")
	flags.StringVar(&o.HealthAddr, "health-addr", "", "Address of /healthz and /readyz; off when empty")
	flags.DurationVar(&o.ShutdownDelay, "shutdown-delay", 0, "How long to keep answering after SIGTERM, while API servers learn that this replica is leaving")
	flags.StringVar(&o.CertDir, "cert-dir", "", "Directory that holds tls.crt and tls.key; when empty, the certificate comes from a Secret")
	flags.BoolVar(&o.Controller, "controller", true, "Run the controller that records verdicts, stops and aborts")
	flags.BoolVar(&o.LeaderElect, "leader-elect", true, "Run the controller in only one replica at a time")
	flags.StringVar(&o.LeaderElectionID, "leader-election-id", "podprelude", "Name of the controller's Lease")
	o.Certs.BindFlags(flags)
	o.Verdicts.BindFlags(flags)
}

func (o *Options) webhookHostPort() (host string, port int, err error) {
	host, portText, err := net.SplitHostPort(o.WebhookAddr)
	if err == nil {
		port, err = strconv.Atoi(portText)
	}
	if err != nil || port < 1 || port > 65535 {
		return "", 0, fmt.Errorf("--webhook-addr %q: use HOST:PORT or :PORT, with a port from 1 to 65535", o.WebhookAddr)
	}
	return host, port, nil
}
