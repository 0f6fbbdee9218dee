// Command image packs a directory as a one-layer container image, without a
// container engine. It writes a tarball that kind, containerd and Docker load,
// or pushes to a registry with the credentials that `docker login` has stored.
//
//	image -root DIR -name NAME [-user UID:GID] [-tarball FILE] [ENTRYPOINT...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("image", flag.ExitOnError)
	root := flags.String("root", "", "the directory that becomes the image's /")
	imageName := flags.String("name", "", "the image's name, with its tag")
	arch := flags.String("arch", runtime.GOARCH, "the architecture of the programs in it")
	user := flags.String("user", "", "the UID:GID that it runs as")
	file := flags.String("tarball", "", "write this file, instead of pushing")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *root == "" || *imageName == "" {
		return errors.New("-root and -name are required")
	}
	tag, err := name.NewTag(*imageName)
	if err != nil {
		return fmt.Errorf("%q is not an image's name: %w", *imageName, err)
	}
	image, err := pack(*root, *arch, v1.Config{User: *user, Entrypoint: flags.Args()})
	if err != nil {
		return fmt.Errorf("packing %s: %w", *root, err)
	}

	if *file != "" {
		if err := tarball.WriteToFile(*file, tag, image); err != nil {
			return fmt.Errorf("writing %s: %w", *file, err)
		}
		_, err = fmt.Fprintf(out, "Wrote %s to %s\n", tag, *file)
		return err
	}
	if err := remote.Write(tag, image, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w", tag, err)
	}
	digest, err := image.Digest()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(out, "Pushed %s@%s\n", tag, digest)
	return err
}
