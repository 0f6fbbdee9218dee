package storage

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/contract/backup"
	"github.com/fusionsim/fusionsim/internal/operator/workload"
)

// Progress is told how many of a backup's entries have passed.
type Progress func(done, total uint64)

// counted passes the parts on, and tells progress of each.
func counted(header backup.Header, parts backup.Parts, progress Progress) backup.Parts {
	return func(yield func(backup.Part, error) bool) {
		var done uint64
		for part, err := range parts {
			done += part.Entries()
			if progress(done, header.Entries); !yield(part, err) {
				return
			}
		}
	}
}

// checkSeed fails unless a backup's logs are signed with the keys that follow from its seed.
func checkSeed(header backup.Header) error {
	for _, o := range header.Origins {
		keys, err := workload.PublicKeys(header.Seed, header.Ledger, o.Name)
		if err != nil {
			return err
		}
		if !bytes.Equal(keys[o.Name], o.PublicKey) {
			return fmt.Errorf("the log of %s is not signed under the seed of Secret %s, so it could not be continued", o.Name, contract.LedgerObject(header.Ledger))
		}
	}
	return nil
}

// Backup writes the ledger as it is now, with its seed. The ledger goes on running.
func (s *Storage) Backup(ctx context.Context, to io.Writer, progress Progress) (header backup.Header, err error) {
	err = s.withPod(ctx, "backup", func(pod string) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		in, out := io.Pipe()
		var running errgroup.Group
		running.Go(func() error {
			err := s.bed.Exec(ctx, pod, nil, out, "backup", s.bed.Namespace, s.Ledger)
			_ = out.CloseWithError(err) // It never fails.
			return err
		})
		err := s.save(in, to, &header, progress)
		cancel()
		_ = in.Close() // It never fails.
		// The pod knows better why its output has stopped.
		if failure := running.Wait(); err != nil && failure != nil && !errors.Is(failure, context.Canceled) {
			return failure
		}
		return err
	})
	return header, err
}

func (s *Storage) save(from io.Reader, to io.Writer, header *backup.Header, progress Progress) (err error) {
	var parts backup.Parts
	if *header, parts, err = backup.Read(from); err != nil {
		return err
	}
	header.Seed = s.root.Data[contract.SecretSeed]
	if err := checkSeed(*header); err != nil {
		return err
	}
	packed, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // The level is valid.
	return cmp.Or(backup.Write(packed, *header, counted(*header, parts, progress)), packed.Close())
}

func open(file io.ReadSeeker) (backup.Header, backup.Parts, error) {
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return backup.Header{}, nil, err
	}
	unpacked, err := gzip.NewReader(file)
	if err != nil {
		return backup.Header{}, nil, fmt.Errorf("this is not a file of kubectl fusionsim backup: %w", err)
	}
	return backup.Read(unpacked)
}

// Check reads all of a backup, and fails unless this ledger could be restored from it. It changes nothing.
func (s *Storage) Check(file io.ReadSeeker, progress Progress) (backup.Header, error) {
	header, parts, err := open(file)
	if err != nil {
		return header, err
	}
	if s.Running {
		if c := s.ledger.Spec.Consensus; int(c.RegisterThreshold) != header.RegisterThreshold || int(c.BusinessThreshold) != header.BusinessThreshold ||
			max(int(c.MinTerminals), 1) != max(header.MinTerminals, 1) {
			return header, fmt.Errorf("the backup has registerThreshold %d, businessThreshold %d and minTerminals %d, and Ledger %s has %d, %d and %d: delete it, and apply it with those of the backup",
				header.RegisterThreshold, header.BusinessThreshold, max(header.MinTerminals, 1), s.Ledger, c.RegisterThreshold, c.BusinessThreshold, max(c.MinTerminals, 1))
		}
	}
	for _, err := range counted(header, parts, progress) {
		if err != nil {
			return header, err
		}
	}
	return header, checkSeed(header)
}

// Restore replaces the ledger's data and its seed by those of a backup. The ledger
// runs on until all is loaded. Whenever this is cut off, it can be run again.
func (s *Storage) Restore(ctx context.Context, file io.ReadSeeker, timeout time.Duration, progress Progress) error {
	header, parts, err := open(file)
	if err != nil {
		return err
	}
	seed := header.Seed
	header.Seed = nil
	if err := s.setSeed(ctx, seed, client.DryRunAll); err != nil {
		return err
	}
	loading := false
	_, err = s.replace(ctx, "restore", timeout, func(pod string) error {
		s.bed.Progress("Loading the backup")
		loading = true
		in, out := io.Pipe()
		var sending errgroup.Group
		sending.Go(func() error { return out.CloseWithError(backup.Write(out, header, counted(header, parts, progress))) })
		err := s.bed.Exec(ctx, pod, in, io.Discard, "restore", s.bed.Namespace, s.Ledger)
		if err := cmp.Or(err, in.Close(), sending.Wait()); err != nil {
			return err
		}
		// The seed comes second. In the other order, a cut would leave the old data without its own.
		return s.setSeed(ctx, seed)
	})
	if err != nil && loading {
		s.bed.Progress("The restore did not finish, and may have replaced the data already. Run it again: that also deletes what it has left in MySQL.")
	}
	return err
}

func (s *Storage) setSeed(ctx context.Context, seed []byte, options ...client.PatchOption) error {
	if bytes.Equal(s.root.Data[contract.SecretSeed], seed) {
		return nil
	}
	root := s.root.DeepCopy()
	root.Data[contract.SecretSeed] = seed
	if err := s.bed.Kube.Patch(ctx, root, client.MergeFrom(s.root), options...); err != nil {
		return fmt.Errorf("giving Secret %s the seed of the backup: %w", root.Name, err)
	}
	if len(options) == 0 {
		s.root = root
	}
	return nil
}
