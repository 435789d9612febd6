package intl

import (
	"embed"
	"encoding/json"
	"strings"
	"sync"

	"github.com/dop251/goja"
	"golang.org/x/text/language"

	"github.com/codemode-lambda/codemode/shared/sandbox/worker/globals/native"
)

const defaultLocale = "en-US"

//go:embed locales/*.json
var localeFiles embed.FS

// locale is a file of locales/. Lists are written as strings, split at "|". Patterns use CLDR's letters.
type locale struct {
	Like string // the locale whose values this one starts from

	Months, ShortMonths, Weekdays, ShortWeekdays list
	LoneShortMonths, LoneShortWeekdays           list // outside a date, where they differ
	HasInitials                                  bool // the narrow name of a month or a weekday is its first letter
	HalfDays                                     list
	HourCycle, HourCycle12                       string
	DateStyles, TimeStyles                       list // full, long, medium, short
	Joins                                        list // between a date of each style and a time
	Dates, Times                                 list // skeleton=pattern
	ZoneNames                                    list // the abbreviations in use; none for a locale whose zone names are unknown

	Decimal, Group, Minus     string
	MinGrouping               int  // digits before the first separator
	GroupsByTwo               bool // after the first three digits
	Percent, Money, MoneyOwed string
	Symbols                   map[string]string // of currencies, where not the code
	Compact                   list              // for thousands, millions, billions and trillions
	Units                     map[string]list   // short and narrow patterns, and long for one and for several

	ListEnds     map[string]string // by type and style
	RelativeTime map[string]list   // by style, from seconds to years
}

type list []string

func (l *list) UnmarshalText(text []byte) error {
	*l = nil
	if len(text) > 0 {
		*l = strings.Split(string(text), "|")
	}
	return nil
}

// loaded holds the locales read so far. They never change, so VMs share them.
var loaded sync.Map

// loadLocale gives nil if there is no such file.
func loadLocale(name string) *locale {
	if known, ok := loaded.Load(name); ok {
		return known.(*locale)
	}
	l := new(locale)
	if !l.read(name) {
		return nil
	}
	loaded.Store(name, l)
	return l
}

func (l *locale) read(name string) bool {
	file, err := localeFiles.ReadFile("locales/" + name + ".json")
	if err != nil {
		return false
	}
	var own locale
	native.Check(json.Unmarshal(file, &own))
	if own.Like != "" {
		l.read(own.Like)
	}
	native.Check(json.Unmarshal(file, l))
	return true
}

// requestedLocale gives the program's first choice, in canonical letter case.
func (in *Intl) requestedLocale(locales goja.Value) string {
	if !goja.IsUndefined(locales) && !goja.IsString(locales) {
		locales = native.Get(locales.ToObject(in.vm), "0")
	}
	if goja.IsUndefined(locales) {
		return defaultLocale
	}
	switch name := locales.String(); name {
	case "default", "und": // no language has these codes, so Node takes its default
		return defaultLocale
	case "en", defaultLocale:
		return name
	default:
		return remembered(&in.localeNames, name, func() string {
			tag, err := language.Raw.Parse(name)
			if err != nil || strings.Contains(name, "_") {
				native.Throw(in.vm, "RangeError", "Incorrect locale information provided: %s", name)
			}
			return tag.String()
		})
	}
}

// locale gives the name and the data of the locale that a program asks for.
func (in *Intl) locale(locales goja.Value) (string, *locale) {
	name := in.requestedLocale(locales)
	file := name
	switch name {
	case "en":
		file = defaultLocale
	case "de", "es", "fr":
		file = name + "-" + strings.ToUpper(name)
	case "ja":
		file = "ja-JP"
	case "sv":
		file = "sv-SE"
	}
	data := loadLocale(file)
	if data == nil {
		files, _ := localeFiles.ReadDir("locales")
		names := make([]string, len(files))
		for i, entry := range files {
			names[i] = strings.TrimSuffix(entry.Name(), ".json")
		}
		in.refuse("The locale "+name, strings.Join(names, ", "))
	}
	return name, data
}

// needs refuses a feature for which a locale has no data here.
func (in *Intl) needs(hasData bool, feature, localeName string) {
	if !hasData {
		in.refuse(feature+" in the locale "+localeName, defaultLocale)
	}
}

func isEnglish(localeName string) bool {
	return localeName == "en" || strings.HasPrefix(localeName, "en-")
}
