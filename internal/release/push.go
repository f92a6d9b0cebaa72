package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

// destination is the flags of push.
type destination struct {
	registry   string
	insecure   bool
	from       string
	valuesFile string
}

func (d destination) repository(program string) string {
	return strings.TrimRight(d.registry, "/") + "/" + program
}

func (d destination) reference(program, tag string) (name.Tag, error) {
	// Strict, so that a forgotten host is an error and not a push to a public registry.
	options := []name.Option{name.StrictValidation}
	if d.insecure {
		options = append(options, name.Insecure)
	}
	reference, err := name.NewTag(d.repository(program)+":"+tag, options...)
	if err != nil || strings.Contains(d.registry, "//") {
		return reference, fmt.Errorf("--registry %q: use HOST/PATH, in lower case and with no scheme", d.registry)
	}
	return reference, nil
}

type pushed struct {
	repository string
	digest     v1.Hash
}

func (r *release) push(ctx context.Context, to destination) error {
	if to.registry == "" {
		return errors.New("--registry is needed, such as registry.example.test/team")
	}
	images := map[string]pushed{}
	for _, program := range programs {
		image, err := r.pushOne(ctx, to, program)
		if err != nil {
			return err
		}
		images[program] = image
		fmt.Fprintf(r.stdout, "%s:%s@%s\n", image.repository, r.tag, image.digest)
	}
	if to.valuesFile == "" {
		return nil
	}
	// With digests, a second push under the same tag still rolls the replicas.
	flow := func(image pushed) string {
		return fmt.Sprintf("{repository: %q, tag: %q, digest: %q}", image.repository, r.tag, image.digest)
	}
	values := fmt.Appendf(nil, "image: %s\ngate:\n  image: %s\n", flow(images[serverProgram]), flow(images[gateProgram]))
	return r.write(filepath.Dir(to.valuesFile), []file{{filepath.Base(to.valuesFile), dataMode, values}})
}

func (r *release) pushOne(ctx context.Context, to destination, program string) (pushed, error) {
	image := pushed{repository: to.repository(program)}
	tag, err := to.reference(program, r.tag)
	if err != nil {
		return image, err
	}
	var index v1.ImageIndex
	if to.from == "" {
		if index, err = r.buildIndex(ctx, program); err != nil {
			return image, err
		}
	} else {
		dir, err := os.MkdirTemp("", "podprelude-layout-")
		if err != nil {
			return image, err
		}
		defer os.RemoveAll(dir)
		archive := r.imageArchiveName(program)
		if index, err = openIndex(filepath.Join(to.from, archive), dir); err != nil {
			return image, fmt.Errorf("--from: reading %s, the image for --tag %s: %w", archive, r.tag, err)
		}
	}
	if err := remote.WriteIndex(tag, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return image, fmt.Errorf("pushing %s: %w", tag, err)
	}
	image.digest, err = index.Digest()
	return image, err
}
