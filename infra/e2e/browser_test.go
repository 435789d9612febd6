package e2e

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/codemode-lambda/codemode/infra/realtest"
)

// browser is a tab of headless Chromium, as wide as a small phone. An exception or a breach of the page's policy fails the test.
type browser struct {
	t   testing.TB
	tab context.Context
}

func startBrowser(t testing.TB) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(realtest.RequireProgram(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 { // Chromium does not start as root otherwise
		options = append(options, chromedp.NoSandbox)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	tab, cancel := chromedp.NewContext(ctx)
	messages, ended := chromedp.Console(tab), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				t.Errorf("the page logged: %s", message)
			}
		}
	}()
	t.Cleanup(func() { cancel(); <-ended })
	b := browser{t, tab}
	b.do(chromedp.EmulateViewport(360, 740))
	return b
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	check(b.t, chromedp.Do(b.tab, steps...))
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b browser) fill(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

// waitUntil waits until a JavaScript expression is true.
func (b browser) waitUntil(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		isTrue, err := chromedp.Run(b.tab, chromedp.Evaluate[bool](expression))
		if isTrue {
			return
		}
		if time.Now().After(deadline) {
			shown, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText.slice(0, 3000)"))
			b.t.Fatalf("%s is not true (%v). The page shows:\n%s", expression, err, shown)
		}
	}
}

// waitForText waits until each text can be read on the page, however it is wrapped.
func (b browser) waitForText(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.waitUntil(fmt.Sprintf(`document.body.innerText.replace(/\s+/g, " ").includes(%q)`, strings.Join(strings.Fields(text), " ")))
	}
}
