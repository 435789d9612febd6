package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/codemode-lambda/codemode/shared/text/spelling"
	"github.com/codemode-lambda/codemode/shared/value"
)

// NoTotal is Paging.Total for "total: false". It names no field, so an API's estimate is not taken for a total.
const NoTotal = "."

var (
	pagingFields = []string{"items", "parameter", "cursor", "url", "id", "page", "offset", "more", "total"}
	pagingKinds  = map[string]PagingKind{"cursor": PagedByCursor, "url": PagedByURL, "id": PagedByID, "page": PagedByPage, "offset": PagedByOffset}
)

// ParsePaging reads x-codemode-paging, or the paging option of request.all.
func ParsePaging(rule value.Value) (p Paging, err error) {
	if rule.Text() == "false" {
		return Paging{Kind: NotPaged}, nil
	} else if rule.Kind() != value.Object {
		return p, errors.New("it must be false, or an object such as {items: 'data', parameter: 'cursor', cursor: 'next_cursor'}")
	}
	kindCount := 0
	for key, member := range rule.Members() {
		if err := checkPagingField(key, member); err != nil {
			return p, err
		}
		if kind, ok := pagingKinds[key]; ok {
			p.Kind, kindCount = kind, kindCount+1
		}
	}
	p.Next = rule.Get("cursor").Text() + rule.Get("url").Text() + rule.Get("id").Text()
	p.Items, p.More, p.Total = rule.Get("items").Text(), rule.Get("more").Text(), rule.Get("total").Text()
	p.Parameter, p.InBody = strings.CutPrefix(rule.Get("parameter").Text(), "body.")
	if rule.Get("total").Kind() == value.Bool {
		p.Total = NoTotal
	}
	if rule.Get("page").Text() == "1" {
		p.FirstPage = 1
	}
	if p.Kind == PagedByURL && strings.EqualFold(p.Next, "link") {
		p.Next = "link"
	}
	switch {
	case kindCount != 1:
		return p, errors.New("it needs exactly one of cursor, url, id, page and offset")
	case p.Parameter == "" && p.Kind != PagedByURL:
		return p, errors.New("it needs parameter: the query parameter, or body.NAME, that selects the page")
	}
	return p, nil
}

func checkPagingField(key string, member value.Value) error {
	switch text := member.Text(); {
	case !slices.Contains(pagingFields, key):
		if nearest, ok := spelling.FindNearest(key, pagingFields); ok {
			return fmt.Errorf("%.60s is not known: did you mean %s?", key, nearest) //nolint:staticcheck // it is a question
		}
		return fmt.Errorf("%.60s is not known: its fields are %s", key, strings.Join(pagingFields, ", "))
	case key == "page":
		if text != "0" && text != "1" {
			return errors.New("page must be the first page's number, 0 or 1")
		}
	case key == "offset":
		if text != "true" {
			return errors.New("offset must be true")
		}
	case key == "items" && member == value.NewString(""), key == "total" && member == value.NewBool(false):
	case member.Kind() == value.Bool, slices.Contains(strings.Split(text, "."), ""):
		return fmt.Errorf("%s must be a name, or names with dots between them", key)
	}
	return nil
}
