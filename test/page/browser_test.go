package page

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/fusionsim/fusionsim/hack/checkout"
	"github.com/fusionsim/fusionsim/test/harness"
)

// tab is a page in headless Chromium. It fails the test if the page throws,
// breaks its own security policy, or asks any other address for anything.
type tab struct {
	t   *testing.T
	ctx context.Context

	mu     sync.Mutex
	faults []string
}

func open(t *testing.T, url string) *tab {
	t.Helper()
	chromium, err := checkout.Tool("chromium")
	harness.Check(t, err)
	ctx, quit := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.WindowSize(1400, 1300), chromedp.WSURLReadTimeout(harness.Patience),
		chromedp.NoSandbox, // An unpacked Chromium has no setuid helper.
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(quit)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)

	b := &tab{t: t, ctx: ctx}
	harness.Check(t, chromedp.Listen(ctx, func(event any) {
		b.mu.Lock()
		defer b.mu.Unlock()
		switch e := event.(type) {
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, url) || e.Request.Method != http.MethodGet {
				b.faults = append(b.faults, e.Request.Method+" "+e.Request.URL)
			}
		case *runtime.EventExceptionThrown:
			b.faults = append(b.faults, e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			if e.Entry.Source == log.EntrySourceSecurity {
				b.faults = append(b.faults, e.Entry.Text)
			}
		}
	}))
	t.Cleanup(func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, fault := range slices.Compact(b.faults) {
			t.Errorf("the page did this: %s", fault)
		}
	})
	b.do(chromedp.Navigate(url))
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	harness.Check(b.t, chromedp.Do(ctx, steps...))
}

// text returns that of all the elements that match a selector, a line for each.
func (b *tab) text(selector string) string {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, harness.Patience)
	defer cancel()
	text, err := chromedp.Run(ctx, chromedp.Evaluate[string](fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent + "\n").join("")`, selector)))
	harness.Check(b.t, err)
	return text
}

// await waits until the text at a selector matches a regular expression.
func (b *tab) await(selector, pattern string) {
	b.t.Helper()
	harness.Eventually(b.t, selector+" to match "+pattern, func() error {
		if text := b.text(selector); !regexp.MustCompile(pattern).MatchString(text) {
			return fmt.Errorf("it is %q, and the page's warning is %q", text, b.text("#trouble"))
		}
		return nil
	})
}

// click fails if the pointer has missed, as it does when the page redraws at that moment.
func (b *tab) click(selector string) error {
	ctx, cancel := context.WithTimeout(b.ctx, 10*time.Second)
	defer cancel()
	if err := chromedp.Do(ctx, chromedp.Click(chromedp.CSS(selector))); err != nil {
		return err
	}
	if b.text(":is("+selector+"):is(.chosen, .chosen *)") == "" {
		return errors.New("it is not marked as chosen")
	}
	return nil
}
