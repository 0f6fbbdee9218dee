package page

import "testing"

func TestTheRunningScenarioIsNamed(t *testing.T) {
	t.Parallel()
	api := newGiven()
	api.set("origins", answer{data: object{"namespace": "lab", "ledger": "grid", "time": 1, "origins": []object{origin("cloud")}, "scenario": "morning", "phase": "crash"}})
	api.devices(false)
	api.open(t).await("#scenario", "^Scenario morning is in its phase crash")
}

func TestUplinksCommandsAndVersionsAreShownAsText(t *testing.T) {
	t.Parallel()
	api := newGiven()
	part := func(name string, pairs ...any) object {
		return with(object{"name": name, "delivered": 600, "behind": 2, "missed": 0, "refused": 0}, pairs...)
	}
	api.origins(1, origin("cloud", "uplinks", []object{part("hook"), part("chat", "last_error", "it was away")}),
		origin("north", "uplinks", []object{part("hook", "problem", "the receiver answers 503", "refused", 1)}), silent("south"))
	api.devices(false, device("G1", "meters-0"), device("G4", "plain"))
	api.set("device-counts", answer{data: object{"terminals": object{}, "versions": []object{
		{"fleet": "meters", "version": "2.9", "devices": 2}, {"fleet": "meters", "version": "2.10", "devices": 1}, {"fleet": "pump", "version": "<b>1</b>", "devices": 1},
	}}})
	api.set("devices/G1/commands", answer{data: []object{{
		"command_id": "c", "created_at": "2024-03-01T08:00:00Z", "issued_by": "uplink/hook", "name": "relay", "params": object{"state": "<i>"}, "status": "expired", "result": nil,
	}}})
	api.set("devices/G4/commands", answer{data: []object{}})
	page := api.open(t)

	page.await("#uplinks tr", "^chat600200deliveringlast error at cloud: it was away\nhook1,200401north: the receiver answers 503\n$")
	page.await("#uplinks-caveat", "Without south")
	page.await("#versions tr", "^meters2.92 of 3\nmeters2.101 of 3\npump<b>1</b>1 of 1\n$")
	page.await("#commands tr", `uplink/hookrelay \{"state":"<i>"\}expired`)
	page.choose("#devices [data-id=G4] button")
	page.await("#commanded, #commands-count, #commands tr", "^Commands to plain\nnone\n$")
}
