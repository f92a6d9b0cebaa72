//go:build !linux

package gate

import (
	"errors"
	"io"
)

func supervise(stateFile, Check, io.Writer) error {
	return errors.New("checks are supervised on Linux only")
}
