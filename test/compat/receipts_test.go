package compat

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fusionsim/fusionsim/hack/checkout"
	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/receipt"
	"github.com/fusionsim/fusionsim/test/podtest"
)

// receipts returns the file for each reading that has one, and counts the others by the reason.
func (f fixture) receipts(cloud *podtest.Pod) (files [][]byte, refused map[string]int) {
	refused = map[string]int{}
	for _, e := range f.entries(f.export()) {
		if e.Kind != journal.Reading {
			continue
		}
		r, err := cloud.Authority.Receipt(f.Context(), e.ID.String())
		if err != nil {
			refused[podtest.Reason(err)]++
			continue
		}
		f.same("the reading in a receipt", e.Body, []byte(r.Reading.Entry))
		files = append(files, podtest.Must(json.Marshal(r)))
	}
	return files, refused
}

// bothVerifiersSay checks the files with the product's verifier, and with one that was written from the manual alone.
func (f fixture) bothVerifiersSay(sound bool, files [][]byte) {
	f.Helper()
	trusted := func(origin string, _ ed25519.PublicKey) (ed25519.PublicKey, error) {
		return f.key(origin).Public().(ed25519.PublicKey), nil
	}
	dir, args := f.TempDir(), []string{podtest.Must(filepath.Abs("verify-receipt.mjs"))}
	for origin := range f.want.State.Heads {
		args = append(args, "--key", origin+"="+base64.StdEncoding.EncodeToString(podtest.Must(trusted(origin, nil))))
	}
	for i, file := range files {
		r, err := receipt.Parse(file)
		if err == nil {
			_, err = r.Verify(contract.Cloud, trusted)
		}
		if (err == nil) != sound {
			f.Fatalf("the product's verifier says %v of %s", err, file)
		}
		args = append(args, fmt.Sprint(i))
		f.check(os.WriteFile(filepath.Join(dir, fmt.Sprint(i)), file, 0o600))
	}
	node := exec.CommandContext(f.Context(), podtest.Must(checkout.Tool("node")), args...)
	node.Dir = dir
	out, err := node.CombinedOutput()
	lines := slices.Collect(strings.Lines(string(out)))
	if len(files) == 0 || len(lines) != len(files) || (err == nil) != sound {
		f.Fatalf("of %d files the second verifier says %.2000s: %v", len(files), out, err)
	}
	for i, line := range lines {
		if strings.HasPrefix(line, fmt.Sprintf("%d: sound", i)) != sound {
			f.Fatalf("the second verifier says %q of %s", line, files[i])
		}
	}
}

func TestEveryConfirmedReadingHasAReceiptThatBothVerifiersAccept(t *testing.T) {
	eachVersion(t, func(f fixture) {
		cloud, one := f.lead(contract.Cloud, "new"), f.lead("fusion1", "new")
		raiseLevel(cloud, one)
		one.reportAtOnce(journal.MaxGroup + 50)
		settle(cloud, one)
		files, refused := f.receipts(cloud.pod)
		f.bothVerifiersSay(true, files)
		unconfirmed := f.query(`SELECT COUNT(*) AS n FROM ledger_transactions WHERE ledger = ? AND tx_type = 'business' AND confirmed_at IS NULL`, f.ledger)
		f.same("the readings that are not confirmed", *unconfirmed[0]["n"], fmt.Sprint(refused[contract.RefusalNotConfirmed]))
		if delete(refused, contract.RefusalNotConfirmed); len(refused) > 0 {
			f.Errorf("others have no receipt: %v", refused)
		}
		if longest := slices.MaxFunc(files, func(a, b []byte) int { return len(a) - len(b) }); len(longest) > 64<<10 || bytes.Count(longest, []byte(",")) < 100 {
			f.Errorf("the longest has %d bytes", len(longest))
		}
	}, "grid", "swept")
}

func TestChangingAnyByteOfAReceiptFailsBothVerifiers(t *testing.T) {
	eachVersion(t, func(f fixture) {
		files, _ := f.receipts(f.lead(contract.Cloud, "new").pod)
		file := slices.MaxFunc(files, func(a, b []byte) int { return bytes.Count(a, []byte(",")) - bytes.Count(b, []byte(",")) })
		f.bothVerifiersSay(true, [][]byte{file, fmt.Appendf(nil, `{"code": 0, "data": %s}`, file)})
		var changed [][]byte
		for i, was := range file {
			now := was ^ 1
			if digit := strings.IndexByte("0123456789abcdef", was); digit >= 0 { // It stays hex, so that the proof itself must notice.
				now = "123456789abcdef0"[digit]
			}
			changed = append(changed, slices.Concat(file[:i], []byte{now}, file[i+1:]))
		}
		f.bothVerifiersSay(false, changed)
	}, "grid")
}

func TestPartsOfOtherReceiptsFailBothVerifiers(t *testing.T) {
	eachVersion(t, func(f fixture) {
		files, _ := f.receipts(f.lead(contract.Cloud, "new").pod)
		var mixed [][]byte
		for _, file := range files {
			for _, otherFile := range files {
				r, other := *podtest.Must(receipt.Parse(file)), podtest.Must(receipt.Parse(otherFile))
				registered, confirmed, padded := r, r, r
				registered.Registration, confirmed.Confirmation = other.Registration, other.Confirmation
				padded.Reading.After = append(slices.Clone(r.Reading.After), other.Reading.Before)
				for _, wrong := range []receipt.Receipt{registered, confirmed, padded} {
					if text := podtest.Must(json.Marshal(wrong)); !bytes.Equal(text, file) {
						mixed = append(mixed, text)
					}
				}
			}
		}
		f.bothVerifiersSay(false, mixed[:min(len(mixed), 1000)])
	}, "grid")
}
