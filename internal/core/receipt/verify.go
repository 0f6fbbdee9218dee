package receipt

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/fusionsim/fusionsim/internal/core/journal"
)

// Proven is the three entries of a receipt that has passed.
type Proven struct{ Reading, Registration, Confirmation journal.Entry }

// Keys returns the public key of an origin, given the one that the receipt has for it.
type Keys func(origin string, claimed ed25519.PublicKey) (ed25519.PublicKey, error)

// Verify checks a receipt. cloud is the name of the origin that confirms.
func (r *Receipt) Verify(cloud string, keys Keys) (p Proven, err error) {
	var heads []journal.Head
	if p.Reading, heads, err = r.Reading.check(keys); err != nil {
		return p, fmt.Errorf("the reading: %w", err)
	}
	if p.Registration, err = journal.Decode(r.Registration); err != nil {
		return p, fmt.Errorf("the registration: %w", err)
	}
	if err := checkDevice(&p.Reading, &p.Registration); err != nil {
		return p, err
	}
	var clouds []journal.Head
	if p.Confirmation, clouds, err = r.Confirmation.check(keys); err != nil {
		return p, fmt.Errorf("the confirmation: %w", err)
	}
	if p.Confirmation.Origin != cloud || p.Reading.Origin == cloud {
		return p, errors.New("the confirmation is not the cloud's, or the reading is")
	}
	needed, err := checkConfirms(&p.Confirmation, &p.Reading, heads)
	if err == nil && (len(heads)-1 != max(needed, r.Reading.SignedAfter) || len(clouds)-1 != r.Confirmation.SignedAfter) {
		err = errors.New("it has more IDs than its proofs use")
	}
	return p, err
}

// check returns a proof's entry, and the head of its log after that and after each ID that follows.
func (p *Proof) check(keys Keys) (e journal.Entry, heads []journal.Head, err error) {
	if e, err = journal.Decode(p.Entry); err != nil {
		return e, nil, err
	}
	if len(p.Before) != len(journal.Hash{}) || len(p.After) > Reach || p.SignedAfter < 0 || p.SignedAfter > len(p.After) {
		return e, nil, errors.New("its before, after or signed_after has the wrong size")
	}
	heads = []journal.Head{journal.Head{Position: e.Position - 1, Hash: journal.Hash(p.Before)}.Next(e.ID)}
	for i, id := range p.After {
		if len(id) != len(journal.Hash{}) {
			return e, nil, fmt.Errorf("ID %d of after has %d bytes", i, len(id))
		}
		heads = append(heads, heads[i].Next(journal.Hash(id)))
	}
	key, err := keys(e.Origin, ed25519.PublicKey(p.Key))
	if err != nil {
		return e, nil, err
	} else if !bytes.Equal(key, p.Key) {
		return e, nil, fmt.Errorf("it names another key for %s than the one that is trusted", e.Origin)
	}
	return e, heads, heads[p.SignedAfter].Verify(e.Origin, key, p.Signature)
}

func checkDevice(reading, registration *journal.Entry) error {
	switch {
	case reading.Kind != journal.Reading:
		return errors.New("the reading is another kind of entry")
	case registration.Kind != journal.Register || registration.ID != reading.Subject.ID || registration.Device != reading.Device.Whole():
		return fmt.Errorf("the registration is not the one of device %s that the reading names", reading.Device.Whole())
	case len(registration.DeviceKey) != ed25519.PublicKeySize || !ed25519.Verify(registration.DeviceKey, reading.SignedBytes(), reading.DeviceSignature):
		return fmt.Errorf("the reading is not signed by device %s", reading.Device)
	}
	return nil
}

// checkConfirms returns how many of the IDs after the reading the confirmation needs.
func checkConfirms(confirmation, reading *journal.Entry, heads []journal.Head) (needed int, _ error) {
	if confirmation.Kind == journal.Confirm && confirmation.Subject.ID == reading.ID {
		return 0, nil
	}
	if r := confirmation.Range; confirmation.Kind == journal.ConfirmRange && r.Origin == reading.Origin && r.First <= reading.Position {
		for i, head := range heads {
			if head == r.Last {
				return i, nil
			}
		}
	}
	return 0, errors.New("the confirmation is not of this reading")
}
