package page

import (
	"net/http"
	"net/url"
	"regexp"
	"testing"
)

func TestTheTopologyShowsOverloadAndUpgrades(t *testing.T) {
	t.Parallel()
	api := newGiven()
	atLevel := func(level int) {
		api.origins(1,
			origin("cloud", "level", level, "pods", []object{pod("reads_level", 2)}),
			origin("north", "level", level, "lacking_weight", 700, "rescue_forced", true, "pods", []object{
				pod("reads_level", 2, "turned_away", object{"QueueFull": 30}, "overload", object{"cause": "QueueFull", "message": "the queue is full"}),
				pod("reads_level", 2, "turned_away", object{"QueueFull": 4, "RateExceeded": 1}),
			}),
			origin("south"))
	}
	atLevel(1)
	page := api.open(t)

	page.await("[data-origin=north] .note", `^34 readings turned away \(QueueFull\)\n1 reading turned away \(RateExceeded\)\n$`)
	page.await("[data-origin=north] .problem", `^It is turning readings away: the queue is full \(QueueFull\)\.\nRescue is forced: 700 transactions`)
	page.await("[data-origin=cloud] .note", "^The upgrade from log level 1 to 2 is waiting")
	page.await("[data-origin=south] .note", "^It holds the upgrade up")

	atLevel(2)
	page.await("[data-origin=south] .problem", "too old to read log level 2")
	page.await(":is([data-origin=cloud], [data-origin=south]) .note", "^$")
}

func TestTheTopologyShowsRefusalsAndAbsences(t *testing.T) {
	t.Parallel()
	api := newGiven()
	api.origins(1, origin("cloud"), silent("down"), silent("off", "scaled_to_zero", true), origin("north", "refused_messages", []object{
		{"time": 1, "topic": "meters/a", "reason": "invalid_json", "detail": "it ends early"},
		{"time": 2, "topic": markup, "reason": "device_not_found", "detail": markup},
	}))
	api.set("fusions/down/ledger", answer{
		status: http.StatusServiceUnavailable, message: "no_active_pod", detail: "no active pod of down answers: dial tcp 10.0.0.7:8081: connection refused",
	})
	page := api.open(t)

	text := regexp.QuoteMeta(markup)
	page.await("[data-origin=north] .refused li", `^.*`+text+` device_not_found: `+text+`\n.*meters/a invalid_json: it ends early\n$`)
	page.await(".origin.down", "^downNo active pod answers.\n$")
	page.await(".origin.off", "^offScaled to 0")
	page.set("#viewpoint", "off")
	page.await("#dag-caveat", `^Not up to date: off is scaled to 0\.\n$`)
	page.set("#viewpoint", "down")
	page.await("#dag-caveat", `^Not up to date: no active pod of down answers\.\n$`)
}

func TestARateIsNotDrawnThroughAnOutage(t *testing.T) {
	t.Parallel()
	api := newGiven()
	// The fourth answer comes after half a minute without any. The last is then given again and again.
	times := []int{100, 101, 102, 130, 131, 132}
	api.handle("origins", func(url.Values) answer {
		now := times[0]
		if len(times) > 1 {
			times = times[1:]
		}
		return answer{data: object{"time": now, "origins": []object{origin("cloud", "pods", []object{pod("readings", 5*now)})}}}
	})
	api.open(t).awaitLines("#readings-chart", 2)
}

func TestWhatIsOldIsMarked(t *testing.T) {
	t.Parallel()
	api := newGiven()
	api.origins(1, origin("cloud", "transactions", 42), origin("north"))
	ledger, readings := listing(transaction(1)), readingsAt("meter", object{"volts": 231}, 0)
	serve := func(stale bool) {
		ledger.stale, readings.stale = stale, stale
		api.devices(stale, device("G1", "meter"))
		api.set("cloud/ledger", ledger)
		api.set("devices/G1/readings", readings)
	}
	serve(false)
	page := api.open(t)
	page.await("#devices .online", "online")
	page.choose("#nodes rect")
	page.await("#transaction", "volts")
	page.await(".caveat", `^\n+$`)

	t.Log("An answer with X-Stale is marked where it is shown, and its states are unknown.")
	serve(true)
	page.await("#dag-caveat, #transaction-caveat, #devices-caveat, #device-caveat", `^(Not up to date: .* the last that it said\.\n){4}$`)
	page.await("#devices .unknown", "unknown")

	t.Log("The cloud's counts are marked while it is away.")
	api.origins(1, silent("cloud"), origin("north"))
	page.await("#totals, #totals-caveat", `^42 transactions.*\nAs of [0-9:/ ]+: no active pod of cloud answers`)

	api.origins(1, origin("cloud"), origin("north"))
	serve(false)
	page.await(".caveat", `^\n+$`)
	page.await("#devices .online", "online")
}
