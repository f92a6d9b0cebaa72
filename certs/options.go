package certs

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
)

const (
	defaultSecret               = "podprelude-tls"
	defaultService              = "podprelude"
	defaultWebhookConfiguration = "zz-podprelude"
	defaultLifetime             = 365 * 24 * time.Hour

	// A certificate's times are whole seconds, so a shorter life leaves no room for the steps of a rotation.
	minLifetime = 8 * time.Second
	// maxOverlap is far longer than API servers take to see a new caBundle.
	maxOverlap = 5 * time.Minute
)

// Options say where the certificate is kept and whom it is for. A zero field takes its default.
type Options struct {
	// Namespace holds the Secret and the Service. It has no default.
	Namespace string
	// Secret names the Secret that replicas share. The default is podprelude-tls.
	Secret string
	// ReadOnly means that the Secret is the user's own: it is served and its ca.crt published, but it is never written.
	ReadOnly bool
	// Service names the Service through which the API server calls. The default is podprelude.
	Service string
	// ExtraHosts are further DNS names and IP addresses, for a webhook that is called by URL.
	ExtraHosts []string
	// WebhookConfiguration names the MutatingWebhookConfiguration that gets the caBundle. The default is zz-podprelude.
	WebhookConfiguration string
	// Lifetime is how long a certificate is valid. It is renewed half-way. The default is a year.
	Lifetime time.Duration
}

// BindFlags registers a flag for each option but Namespace.
func (o *Options) BindFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Secret, "cert-secret", defaultSecret, "Secret, in our namespace, that holds the serving certificate")
	flags.BoolVar(&o.ReadOnly, "cert-secret-read-only", false, "Serve the Secret's tls.crt and publish its ca.crt, but never write it")
	flags.StringVar(&o.Service, "cert-service", defaultService, "Service, in our namespace, that the certificate is for")
	flags.StringSliceVar(&o.ExtraHosts, "cert-extra-hosts", nil, "Further DNS names and IP addresses for the certificate")
	flags.StringVar(&o.WebhookConfiguration, "webhook-configuration", defaultWebhookConfiguration, "MutatingWebhookConfiguration that gets the caBundle")
	flags.DurationVar(&o.Lifetime, "cert-lifetime", defaultLifetime, "How long a certificate is valid; it is renewed half-way")
}

func (o Options) complete() (Options, error) {
	o.Secret = cmp.Or(o.Secret, defaultSecret)
	o.Service = cmp.Or(o.Service, defaultService)
	o.WebhookConfiguration = cmp.Or(o.WebhookConfiguration, defaultWebhookConfiguration)
	o.Lifetime = cmp.Or(o.Lifetime, defaultLifetime)
	switch {
	case o.Namespace == "":
		return o, errors.New("the certificate's Secret needs a namespace")
	case o.Lifetime < minLifetime:
		return o, fmt.Errorf("a certificate lifetime of %s is too short to rotate; use %s or more", o.Lifetime, minLifetime)
	case slices.Contains(o.ExtraHosts, ""):
		return o, errors.New("one of the certificate's extra hosts is empty")
	}
	return o, nil
}

// serviceHost is the name that the API server checks.
func (o Options) serviceHost() string { return o.Service + "." + o.Namespace + ".svc" }

func (o Options) hosts() []string { return append([]string{o.serviceHost()}, o.ExtraHosts...) }

// overlap is how long a CA is published before its certificate is served.
func (o Options) overlap() time.Duration { return min(o.Lifetime/8, maxOverlap) }

// retention is how long a replaced CA stays published. The last replica switches within one overlap.
func (o Options) retention() time.Duration { return 3 * o.overlap() }

// poll is the pause between looks when no watch reports a change.
func (o Options) poll() time.Duration { return o.overlap() / 5 }
