package intl

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/dop251/goja"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/rangetable"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

// collation is all that an order of strings depends on.
type collation struct {
	localeName, sensitivity, caseFirst string
	numeric, ignorePunctuation         bool
}

type collator struct {
	collation
	order    *collate.Collator
	caseless *collate.Collator // set only if upper case goes first

	// A sort compares each string many times, so its key is kept.
	keys     map[string][]byte
	keyBytes int
	buffer   collate.Buffer
}

// maxKeyBytes bounds the memory of one collator's keys.
const maxKeyBytes = 16 << 20

func (in *Intl) initCollator(instance *goja.Object, locales goja.Value, opts options) {
	c := in.newCollator(locales, opts)
	native.Method(in.vm, instance, "compare", func(call goja.FunctionCall) goja.Value {
		return c.compareValues(in.vm, call.Argument(0), call.Argument(1))
	})
	in.addResolvedOptions(instance, func() []setting {
		return []setting{
			{"locale", c.localeName}, {"usage", "sort"}, {"sensitivity", c.sensitivity}, {"ignorePunctuation", c.ignorePunctuation},
			{"collation", "default"}, {"numeric", c.numeric}, {"caseFirst", c.caseFirst},
		}
	})
}

func (in *Intl) newCollator(locales goja.Value, opts options) *collator {
	opts.only("collation", "default")
	opts.only("usage", "sort")
	requested := collation{
		localeName:        in.requestedLocale(locales),
		sensitivity:       cmp.Or(opts.only("sensitivity", "variant", "base", "accent"), "variant"),
		caseFirst:         opts.choice("caseFirst", "false", "upper", "lower"),
		numeric:           opts.flag("numeric"),
		ignorePunctuation: opts.flag("ignorePunctuation"),
	}
	return remembered(&in.collators, requested, func() *collator {
		code := in.collationLanguage(requested.localeName)
		strength := map[string]string{"base": "level1", "accent": "level2", "variant": "level3"}[requested.sensitivity]
		c := &collator{collation: requested, order: collate.New(language.Make(code + "-u-ks-" + strength))}
		if requested.caseFirst == "upper" && requested.sensitivity == "variant" {
			c.caseless = collate.New(language.Make(code + "-u-ks-level2"))
		}
		return c
	})
}

// collationLanguage allows the languages whose order has not changed since the collate package's tables were made.
func (in *Intl) collationLanguage(localeName string) string {
	code, region, _ := strings.Cut(localeName, "-")
	if len(region) <= 3 && localeName != "fr-CA" {
		switch code {
		case "en", "de", "fr", "it", "nl", "pt":
			return "und"
		case "es", "pl":
			return code
		}
	}
	in.refuse("Collation in the locale "+localeName, "en, de, es, fr, it, nl, pl or pt")
	return ""
}

func (c *collator) compareValues(vm *goja.Runtime, a, b goja.Value) goja.Value {
	return vm.ToValue(c.compare(native.Text(vm, a).String(), native.Text(vm, b).String()))
}

func (c *collator) compare(a, b string) int {
	if c.caseless != nil && c.caseless.CompareString(c.prepare(a), c.prepare(b)) == 0 {
		a, b = b, a
	}
	return bytes.Compare(c.key(a), c.key(b))
}

func (c *collator) key(text string) []byte {
	if c.keyBytes > maxKeyBytes {
		c.keys, c.keyBytes = nil, 0
	}
	return remembered(&c.keys, text, func() []byte {
		c.buffer.Reset()
		key := bytes.Clone(c.order.KeyFromString(&c.buffer, c.prepare(text)))
		c.keyBytes += len(text) + len(key)
		return key
	})
}

// prepare rewrites text for what the collate package gets wrong.
func (c *collator) prepare(text string) string {
	if strings.ContainsFunc(text, isNewSymbol) {
		text = withOldNeighbours(text)
	}
	if c.numeric {
		text = withLengthsOfNumbers(text)
	}
	if c.ignorePunctuation {
		text = strings.Map(func(r rune) rune {
			if unicode.IsPunct(r) || unicode.IsSpace(r) {
				return -1
			}
			return r
		}, text)
	}
	return text
}

// isNewSymbol reports whether a symbol, most often an emoji, is younger than the collate package's tables.
func isNewSymbol(c rune) bool { return c >= '₠' && unicode.IsSymbol(c) && !isCollated(c) }

func isCollated(c rune) bool { return unicode.Is(rangetable.Assigned(collate.UnicodeVersion), c) }

// withOldNeighbours puts before each new symbol the old one that it follows. Alone, it would sort after all letters.
func withOldNeighbours(text string) string {
	var result strings.Builder
	for _, c := range text {
		if isNewSymbol(c) {
			neighbour := c
			if 0x1F900 <= c && c <= 0x1FAFF {
				neighbour = 0x1F5FF // the later blocks of pictographs continue the first
			}
			for !isCollated(neighbour) || !unicode.IsSymbol(neighbour) {
				neighbour--
			}
			result.WriteRune(neighbour)
		}
		result.WriteRune(c)
	}
	return result.String()
}

// withLengthsOfNumbers writes each number's length before it, after which digit by digit is the order of value.
func withLengthsOfNumbers(text string) string {
	const digits = "0123456789"
	var result strings.Builder
	for {
		start := strings.IndexAny(text, digits)
		if start < 0 {
			return result.String() + text
		}
		rest := strings.TrimLeft(text[start:], digits)
		number := strings.TrimLeft(text[start:len(text)-len(rest)], "0")
		length := strconv.Itoa(len(number))
		result.WriteString(text[:start] + strconv.Itoa(len(length)) + length + number)
		text = rest
	}
}
