//go:build e2e

package e2e

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/crane"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// The stand-in images. The first holds one static program and no shell, and the second adds iptables.
const (
	appImage  = "standin"
	meshImage = "standin-mesh"
)

// image is the name by which nodes pull a repository's image of this run.
func image(repository string) string { return *nodeRegistry + "/" + repository + ":" + *tag }

func pushName(repository, tag string) string { return *registry + "/" + repository + ":" + tag }

func pushOptions() []crane.Option {
	options := []crane.Option{crane.WithPlatform(&v1.Platform{OS: "linux", Architecture: *arch})}
	if *insecure {
		options = append(options, crane.Insecure)
	}
	return options
}

func pushStandIns() error {
	standIn, err := layer(
		map[string]string{"/usr/local/bin/standin": program("standin")},
		map[string]string{"/usr/local/bin/pilot-agent": "standin", "/usr/local/bin/flytescheduler": "standin"})
	if err != nil {
		return err
	}
	iptables, err := iptablesImage()
	if err != nil {
		return fmt.Errorf("%w; install iptables, or name an image that has it in PODPRELUDE_E2E_IPTABLES_IMAGE", err)
	}
	return errors.Join(push(appImage, empty.Image, standIn, "standin"), push(meshImage, iptables, standIn, "pilot-agent"))
}

func push(repository string, base v1.Image, top v1.Layer, entrypoint string) error {
	img, err := mutate.AppendLayers(base, top)
	if err != nil {
		return err
	}
	file, err := img.ConfigFile()
	if err != nil {
		return err
	}
	file.OS, file.Architecture = "linux", *arch
	file.Config = v1.Config{Entrypoint: []string{entrypoint}, Env: []string{"PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}}
	if img, err = mutate.ConfigFile(img, file); err != nil {
		return err
	}
	return crane.Push(img, pushName(repository, *tag), pushOptions()...)
}

// iptablesImage packs this machine's iptables with its libraries and extensions, so that nothing has to be pulled.
func iptablesImage() (v1.Image, error) {
	if name := os.Getenv("PODPRELUDE_E2E_IPTABLES_IMAGE"); name != "" {
		return crane.Pull(name, pushOptions()...)
	}
	const iptables = "/usr/sbin/xtables-nft-multi"
	libraries, err := exec.Command("ldd", iptables).Output()
	if err != nil {
		return nil, fmt.Errorf("listing the libraries of %s: %w", iptables, err)
	}
	paths := append(regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1), iptables)
	for _, pattern := range []string{"/usr/lib*/xtables/*.so", "/usr/lib/*/xtables/*.so", "/etc/protocols"} {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	files := map[string]string{}
	for _, path := range paths {
		files[path] = path
	}
	packed, err := layer(files, map[string]string{"/usr/sbin/iptables-restore": iptables})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(empty.Image, packed)
}

// layer maps paths in the image to files of this machine, and to the targets of symbolic links.
func layer(files, links map[string]string) (v1.Layer, error) {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		content, err := os.ReadFile(files[path])
		if err != nil {
			return nil, err
		}
		if err := archive.WriteHeader(&tar.Header{Name: strings.TrimPrefix(path, "/"), Mode: 0o755, Size: int64(len(content))}); err != nil {
			return nil, err
		}
		if _, err := archive.Write(content); err != nil {
			return nil, err
		}
	}
	for _, path := range slices.Sorted(maps.Keys(links)) {
		if err := archive.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: strings.TrimPrefix(path, "/"), Linkname: links[path]}); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil })
}
