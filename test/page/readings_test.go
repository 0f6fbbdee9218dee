package page

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func TestAnyNumberIsPlotted(t *testing.T) {
	t.Parallel()
	api := newGiven()
	api.devices(false, device("G1", "meter"))
	page := api.open(t)
	page.await("#device", "meter")
	page.do(chromedp.EmulateViewport(360, 740))

	for _, c := range []struct {
		values       object
		names, value string
	}{
		{object{"metrics": []string{"volts"}, "volts": 231}, "volts", "231"},
		{object{"metrics": 7, "note": "text"}, "metrics", "7"},
		{object{"battery": 90, "metrics": object{"amps": 2, "battery": 3}}, "amps\nmetrics.battery\nbattery", "2"},
		{object{"phase": object{"a": 1.5}}, "phase.a", "1.5"},
		{object{"huge": 3e300}, "huge", "3E300"},
		{object{"tiny": -4e-300}, "tiny", "-4E-300"},
	} {
		api.set("devices/G1/readings", readingsAt("meter", c.values, 0, 1, 2))
		page.set("#range", "newest") // which asks again at once
		page.await("#metric option", "^"+c.names+"\n$")
		page.await("#device-chart .u-series:last-child", "^value"+c.value+"\n$")
		page.awaitLines("#device-chart", 1)
		page.expect(`document.documentElement.scrollWidth <= 360 && document.querySelector("#device-chart .u-over").clientWidth > 150`)
	}

	t.Log("A line ends where readings stop for long, and a reading on its own is a dot.")
	api.set("devices/G1/readings", readingsAt("meter", object{"volts": 231}, 0, 1, 2, 4, 5, 20, 40, 41, 42))
	page.awaitLines("#device-chart", 3)
}

func TestARangeOfManyReadingsIsPlottedAsMeans(t *testing.T) {
	t.Parallel()
	api := newGiven()
	api.devices(false, device("G1", "meter"))
	many := readingsAt("meter", object{"amps": 1, "volts": 231}, 0)
	many.next = "more"
	api.set("devices/G1/readings", many)
	api.handle("devices/G1/series", func(query url.Values) answer {
		from, _ := time.Parse(time.RFC3339, query.Get("from"))
		to, _ := time.Parse(time.RFC3339, query.Get("to"))
		if got := fmt.Sprint(to.Sub(from), " ", query.Get("step"), " ", query.Get("metric")); got != "6h0m0s 60s volts" {
			return answer{status: http.StatusBadRequest, detail: "asked for " + got}
		}
		var steps []object
		for minute := range 100 {
			if minute < 40 || minute > 60 {
				steps = append(steps, object{"time": from.Add(time.Duration(minute) * time.Minute), "value": minute})
			}
		}
		return answer{data: steps}
	})
	page := api.open(t)
	page.await("#metric option", "volts")
	page.set("#metric", "volts")
	page.set("#range", "between")
	page.set("#to", "2024-03-01T12:00")
	page.await("#plotted", "^Choose a start, and an end after it")
	page.set("#from", "2024-03-01T06:00")
	page.await("#plotted, #device-caveat, #device-chart .u-series:last-child", "^means over 1 minute\n\nvalue99\n$")
	page.awaitLines("#device-chart", 2)
}
