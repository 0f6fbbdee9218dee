package ledger

import (
	"bytes"
	"cmp"

	"github.com/fusionsim/fusionsim/internal/core/journal"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/registry"
)

// MayRegister returns an error unless registering a live device again, here and
// with this profile, is a mere repetition.
func (s *State) MayRegister(live Device, p *registry.Profile) error {
	if live.Retired {
		return problem.New(problem.Unavailable, "device_changed", "device %s was retired while it registered; try again", live.GUID)
	}
	holder := "a device registered over HTTP"
	if live.Profile.Claimed() {
		holder = live.Profile.Claimant()
	}
	rival := p.Claimed() && (!live.Profile.Claimed() || live.Profile.Claimant() != p.Claimant())
	if rival || live.Terminal() != s.config.Self {
		return problem.New(problem.Conflict, "identity_taken", "identity %q belongs to %s, on terminal %s, with GUID %s",
			p.Identity, holder, live.Terminal(), live.GUID)
	}
	if !p.Claimed() && !live.Profile.SameKey(p) {
		return problem.New(problem.Conflict, "identity_taken", "identity %q is registered with another key, as %s: delete that device first", p.Identity, live.GUID)
	}
	return nil
}

// describe fills in what a record says about its device.
func (d *Draft) describe(r *journal.Record, device Device, w Write) error {
	r.Device, r.Profile, r.Counters = w.Device, w.Profile, w.Counters
	if w.Kind == journal.Register {
		r.Generation, r.AutoConfirm, r.DeviceKey = w.Generation, w.AutoConfirm, w.Profile.PublicKey
		r.Energy = device.Energy
		// What was signed with this key must stay spent. With a new one, a device counts from 1.
		if !w.Profile.External() || bytes.Equal(r.DeviceKey, device.PublicKey) {
			r.Sequence = device.Sequence
		}
		return nil
	}
	if w.Kind == journal.Result {
		// An outcome replaces all of the device's controls, and so would undo what an edit has just reset.
		if w.Basis != nil && !w.Basis.Equal(device.Profile) {
			return problem.New(problem.Conflict, "device_changed", "device %s has changed while it ran command %s", w.Device, w.Command)
		}
		return d.result(r, w)
	}
	if w.Kind == journal.Forget && !device.Forgotten {
		if !device.Retired && device.Generation > 0 && device.Profile.Claimed() {
			return problem.New(problem.Conflict, "device_claimed", "device %s belongs to %s: delete that first", device.GUID, device.Profile.Claimant())
		}
		device.Retired = false // all that can still be done to a retired device
	}
	if err := device.Check(w.Device, r.Origin); err != nil {
		return err
	}
	switch r.Generation = device.Generation; w.Kind {
	case journal.Reading:
		return d.reading(r, device, w)
	case journal.Command:
		return d.command(r, w)
	case journal.Tick:
		return d.tick(r, device, w)
	case journal.Offline:
		r.Unreachable = w.Unreachable
	case journal.Online:
		if device.Unreachable {
			return problem.New(problem.Conflict, "device_unreachable", "an incident of its district has taken device %s offline, until that ends", device.GUID)
		}
	case journal.ReplayEnded:
		if !w.Basis.Equal(device.Profile) {
			return problem.New(problem.Conflict, "device_changed", "the simulation of device %s has just changed", device.GUID)
		}
	}
	return nil
}

// Check returns an error unless the device is live at a terminal, and has the GUID's resource.
func (d Device) Check(guid registry.GUID, terminal string) error {
	switch {
	case d.Generation == 0 || d.Retired:
		return DeviceNotFound(guid)
	case d.Terminal() != terminal:
		return problem.New(problem.Conflict, "device_terminal_mismatch", "device %s belongs to terminal %s, not %s", d.GUID, d.Terminal(), terminal)
	case !d.Profile.HasResource(guid.Resource()):
		return problem.New(problem.NotFound, "resource_not_found", "device %s has no resource number %d", d.GUID, guid.Resource())
	}
	return nil
}

func (d *Draft) reading(r *journal.Record, device Device, w Write) error {
	if !d.state.Confirmed(device) {
		_, weight, held := d.state.Transaction(device.Registration.Ref)
		if !held {
			return problem.New(problem.Unavailable, "device_changed", "device %s is still registering; try again", device.GUID)
		}
		threshold := d.state.config.Thresholds.Register
		return problem.New(problem.Conflict, "registration_pending", "the registration of device %s is not confirmed yet: weight %d of %d",
			device.GUID, min(weight, threshold), threshold)
	}
	r.Subject, r.Payload, r.MeasuredAt = device.Registration, w.Payload, w.MeasuredAt
	if device.Profile.External() {
		if w.Sequence != nil {
			r.Sequence = *w.Sequence
		}
		r.DeviceSignature, r.TimeUnsigned = w.Signature, w.checked.timeUnsigned
		return checkSigned(r, device, w.checked)
	}
	if w.Signature != nil {
		return problem.New(problem.Invalid, "unexpected_signature", "device %s was registered without a publicKey, so its terminal signs for it", device.GUID)
	}
	if w.Tally != nil {
		if err := d.tally(r, device, w); err != nil {
			return err
		}
	} else if member := device.Profile.Simulation.Member; r.Payload == nil && member != nil {
		return problem.New(problem.Conflict, "device_in_district", "device %s measures only when the clock of District %s says so", device.GUID, member.District)
	}
	if r.Payload == nil {
		// An Update doesn't wait behind readings. One that it has overtaken would take a place in the new series.
		if w.Series != nil && !w.Series.SameSeries(device.Profile.Simulation) {
			return problem.New(problem.Unavailable, "device_changed", "the simulation of device %s has just changed; try again", device.GUID)
		}
		m := w.Measure(device, d.now, d.level)
		if m.Payload == nil {
			return problem.New(problem.Conflict, "recording_ended", "device %s has played its whole recording", device.GUID)
		}
		r.Payload, r.MeasuredAt, r.Energy = m.Payload, cmp.Or(w.MeasuredAt, m.MeasuredAt), m.Energy
	}
	// The first release takes a sender's number only to recognise a duplicate, and at level 1 that must go on working.
	if r.Sequence = device.Sequence + 1; d.level >= journal.SecondLevel {
		r.SenderSequence = w.Sequence
	}
	return nil
}

// signatureCheck is the outcome of CheckSignature.
type signatureCheck struct {
	key                 []byte
	valid, timeUnsigned bool
}

// CheckSignature verifies a reading that its device has signed, and keeps the
// outcome for Draft.Add. So the slow part needs no lock on the state.
func (w *Write) CheckSignature(d Device) {
	if w.Signature == nil || w.Sequence == nil || !d.Profile.External() {
		return
	}
	r := journal.Record{Device: w.Device, Sequence: *w.Sequence, MeasuredAt: w.MeasuredAt, Payload: w.Payload}
	w.checked = signatureCheck{key: d.PublicKey, valid: registry.Verify(d.PublicKey, r.SignedBytes(), w.Signature)}
	if r.TimeUnsigned = true; !w.checked.valid && r.MeasuredAt != 0 && registry.Verify(d.PublicKey, r.SignedBytes(), w.Signature) {
		w.checked.valid, w.checked.timeUnsigned = true, true
	}
}

// checkSigned admits a reading that its device has signed, once.
func checkSigned(r *journal.Record, device Device, checked signatureCheck) error {
	switch {
	case r.Payload == nil || r.Sequence == 0 || r.DeviceSignature == nil:
		return problem.New(problem.Invalid, "signature_required", "device %s signs for itself: send dataPayload, a sequence from 1, and signature", device.GUID)
	case !bytes.Equal(checked.key, device.PublicKey):
		return problem.New(problem.Unavailable, "device_changed", "device %s has just registered with another key; try again", device.GUID)
	case !checked.valid:
		return problem.New(problem.Invalid, "invalid_signature", "the signature is not by the key of device %s on these bytes: %.200q",
			device.GUID, r.SignedBytes())
	case !device.sequences().Open(r.Sequence):
		return problem.New(problem.Conflict, "sequence_replayed", "device %s has already sent sequence %d; %d is not above it, nor one that it has left out among the %d before it",
			device.GUID, device.Sequence, r.Sequence, SequenceWindow)
	}
	return nil
}

// DeviceNotFound is the error for a GUID that names no device.
func DeviceNotFound(guid registry.GUID) error {
	return problem.New(problem.NotFound, "device_not_found", "no device is registered with GUID %s", guid)
}
