package servecmd

import (
	"fmt"
	"io"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"github.com/spf13/pflag"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

type logOptions struct {
	level, format string
}

func (o *logOptions) bindFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.level, "log-level", "info", "One of debug, info or error; debug logs every admission")
	flags.StringVar(&o.format, "log-format", "json", "One of json or console")
}

// install makes the logger, and sends controller-runtime's, client-go's and net/http's logs to it.
func (o *logOptions) install(w io.Writer) (logr.Logger, error) {
	level, known := map[string]zapcore.Level{"debug": zap.DebugLevel, "info": zap.InfoLevel, "error": zap.ErrorLevel}[o.level]
	if !known {
		return logr.Logger{}, fmt.Errorf("--log-level %q: use debug, info or error", o.level)
	}
	layout := zap.NewProductionEncoderConfig()
	layout.EncodeTime = zapcore.ISO8601TimeEncoder
	layout.EncodeDuration = zapcore.StringDurationEncoder
	encoder, known := map[string]zapcore.Encoder{"json": zapcore.NewJSONEncoder(layout), "console": zapcore.NewConsoleEncoder(layout)}[o.format]
	if !known {
		return logr.Logger{}, fmt.Errorf("--log-format %q: use json or console", o.format)
	}
	sink := zap.New(zapcore.NewCore(encoder, zapcore.Lock(zapcore.AddSync(w)), level))
	zap.RedirectStdLog(sink.Named("http"))
	log := zapr.NewLogger(sink)
	ctrllog.SetLogger(log)
	klog.SetLogger(log.WithName("client-go"))
	return log, nil
}
