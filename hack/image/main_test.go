package main

import (
	"archive/tar"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newRoot returns a directory with one program that only its owner may run.
func newRoot(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, "app"), []byte("program"), 0o700))
	return root
}

func build(t *testing.T, root string, flags ...string) error {
	t.Helper()
	args := slices.Concat([]string{"-root", root, "-arch", "arm64", "-user", "7:7"}, flags, []string{"/app"})
	return run(t.Context(), args, io.Discard)
}

func checkImage(t *testing.T, image v1.Image) {
	t.Helper()
	must(t, validate.Image(image))
	file, err := image.ConfigFile()
	must(t, err)
	if got := fmt.Sprint(file.Platform(), " ", file.Config.User, " ", file.Config.Entrypoint); got != "linux/arm64 7:7 [/app]" {
		t.Errorf("platform, user and entrypoint are %s", got)
	}
	layer := mutate.Extract(image)
	defer layer.Close()
	files := tar.NewReader(layer)
	header, err := files.Next()
	must(t, err)
	content, err := io.ReadAll(files)
	must(t, err)
	if header.Name != "app" || header.Mode != 0o755 || header.Uid != 0 || string(content) != "program" {
		t.Errorf("the image holds %+v with %q, want root's app, which anyone may run", header, content)
	}
}

func TestTheSameFilesGiveTheSameTarball(t *testing.T) {
	var tarballs []string
	for _, modified := range []time.Time{time.Now(), time.Unix(1e9, 0)} {
		root, file := newRoot(t), filepath.Join(t.TempDir(), "image.tar")
		must(t, os.Chtimes(filepath.Join(root, "app"), modified, modified))
		must(t, build(t, root, "-name", "app:dev", "-tarball", file))

		tag, err := name.NewTag("app:dev")
		must(t, err)
		image, err := tarball.ImageFromPath(file, &tag)
		must(t, err)
		checkImage(t, image)
		content, err := os.ReadFile(file)
		must(t, err)
		tarballs = append(tarballs, string(content))
	}
	if tarballs[0] != tarballs[1] {
		t.Error("two builds differ")
	}
}

func TestPushUsesTheStoredLogin(t *testing.T) {
	store := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ada" || password != "secret" {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		store.ServeHTTP(w, r)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	target, root, home := host+"/team/app:v1", newRoot(t), t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("DOCKER_CONFIG", home)

	if err := build(t, root, "-name", target); err == nil || !strings.Contains(err.Error(), "401") {
		t.Fatalf("without a login, got %v, want the registry's 401", err)
	}

	login := fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, base64.StdEncoding.EncodeToString([]byte("ada:secret")))
	must(t, os.WriteFile(filepath.Join(home, "config.json"), []byte(login), 0o600))
	must(t, build(t, root, "-name", target))

	tag, err := name.NewTag(target)
	must(t, err)
	image, err := remote.Image(tag, remote.WithAuth(&authn.Basic{Username: "ada", Password: "secret"}))
	must(t, err)
	checkImage(t, image)
}

func TestBadInputIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "image.tar")
	for _, c := range []struct{ root, name, want string }{
		{newRoot(t), "Not A Name", `"Not A Name" is not an image's name`},
		{newRoot(t), "", "-name are required"},
		{filepath.Join(t.TempDir(), "absent"), "app:dev", "no such file"},
	} {
		if err := build(t, c.root, "-name", c.name, "-tarball", file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}
