package page

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func TestDevicesAreCountedByState(t *testing.T) {
	t.Parallel()
	api := newGiven()
	api.origins(1, origin("cloud"), origin("north"), silent("down"), origin("apart", "partitioned", true))
	api.devices(false, device("G1", "here"), device("G2", "lapsed", "liveness", "offline", "last_seen", "2023-06-01T12:00:00Z"),
		device("G3", "unheard", "liveness", "unknown"), device("G4", "podless", "terminal_id", "down"), device("G5", "parted", "terminal_id", "apart"))
	page := api.open(t)

	page.await("#states label", "^ all 5\n online 1\n offline 1\n unknown 3\n$")
	page.await("#totals-caveat", "apart")
	page.await("#devices tr", `\nlapsedG2northofflinelast seen .*2023.*\nunheardG3northunknown\npodlessG4downunknown\npartedG5apartunknown\n$`)
}

func TestTheServerPagesAndSearchesTheDevices(t *testing.T) {
	t.Parallel()
	api := newGiven()
	api.set("device-counts", answer{data: object{"terminals": object{"north": object{"online": 100_000}}, "versions": []object{}}})
	api.handle("devices", func(asked url.Values) answer {
		var page []object
		for i := range 200 {
			page = append(page, device(fmt.Sprint("G", i+1), strings.Join([]string{asked.Get("search"), asked.Get("online"), asked.Get("cursor"), asked.Get("order")}, "/")))
		}
		return answer{data: page, next: asked.Get("cursor") + "n"}
	})
	page := api.open(t)
	const shown = "#matches, #devices tr:first-child button"
	page.await(shown, "^1 to 200 of 100.000 devices\n///name\n$")
	for _, want := range []string{"201 to 400 of .*\n//n/", "401 to 600 of .*\n//nn/"} {
		page.await("#later:enabled", "›")
		page.do(chromedp.Click(chromedp.CSS("#later")))
		page.await(shown, want)
	}
	page.do(chromedp.Click(chromedp.CSS("#earlier")))
	page.await(shown, "201 to 400 of .*\n//n/")

	t.Log("A search starts at the top of its first page.")
	const list = `document.querySelector("#devices").closest(".scroll")`
	page.expect(`(` + list + `.scrollTop = 900, ` + list + `.scrollTop > 0)`)
	page.do(chromedp.Click(chromedp.CSS("#states [value=online]")), chromedp.SendKeys(chromedp.CSS("#search"), "a&b"))
	page.await(shown, "^1 to 200 of .*\na&b/true//name\n$")
	page.expect(list + `.scrollTop === 0`)
}

func TestFocusOutlastsARefresh(t *testing.T) {
	t.Parallel()
	api := newGiven()
	api.devices(false, device("G2", "b"))
	api.set("cloud/ledger", listing(transaction(1)))
	page := api.open(t)

	page.do(chromedp.Focus(chromedp.CSS("#devices button")))
	api.devices(false, device("G1", "a"), device("G2", "b", "liveness", "offline"))
	page.await("#devices .offline", "offline")
	page.await("#devices :focus", "^b\n$")

	page.await("#nodes rect", "tx1")
	page.do(chromedp.Focus(chromedp.CSS("#nodes rect")), chromedp.KeyEvent("\r"))
	page.await("#nodes .chosen:focus", "tx1")
	api.set("cloud/ledger", listing(transaction(2), transaction(1, "status", "confirmed")))
	page.await("#transaction dd", "confirmed")
	page.await("#nodes :focus", "tx1")
}

func TestAResetLeavesNothingOfTheOldLedger(t *testing.T) {
	t.Parallel()
	api := newGiven()
	api.devices(false, device("G1", "first"), device("G2", "second"))
	api.set("devices/G1/readings", readingsAt("first", object{"volts": 1}, 0))
	api.set("cloud/ledger", listing(transaction(1)))
	page := api.open(t)
	page.await("#device, #device-chart .u-series:last-child", "^Readings of first\nvalue1\n$")
	page.choose("#nodes rect")
	page.await("#transaction", "tx1")

	t.Log("The GUID passes to another device, before the page has heard of the reset.")
	api.set("devices/G1/readings", readingsAt("second", object{"volts": 2}, 0))
	page.await("#device, #device-chart .u-series:last-child", "^Readings of second\nvalue2\n$")

	t.Log("The chosen device and transaction are gone, and leave no error behind.")
	api.devices(false)
	api.set("devices/G1/readings", answer{status: http.StatusNotFound, detail: "no device has this GUID"})
	api.set("cloud/ledger", listing())
	api.origins(2, origin("cloud"), origin("north"))
	page.await("#reset", "has been reset")
	page.await("#transaction, #device, #plotted", "^Click a transaction.*\nReadings\nThere is no device")
	page.await("#trouble, .caveat", `^\n+$`)
}
