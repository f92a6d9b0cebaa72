package certs

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	// A vector has no sample until it is set, where a plain gauge would report an expiry in 1970.
	expiry = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "podprelude_certificate_expiry_timestamp_seconds",
		Help: "When the certificate that this replica serves expires.",
	}, nil)
	syncErrors = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "podprelude_certificate_errors_total",
		Help: "Failed attempts to read or write the certificate's Secret or the caBundle.",
	})
)
