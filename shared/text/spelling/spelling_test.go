package spelling

import "testing"

func TestNearest(t *testing.T) {
	names := []string{"id", "labels", "per_page", "description", "größe"}
	for word, want := range map[string]string{
		"perPage": "per_page", "lables": "labels", "label": "labels", "ID": "id", "dsecription": "description",
		"desciptin": "description", "gröse": "größe", "ip": "", "tables2": "", "": "",
	} {
		if got, ok := FindNearest(word, names); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v; want %q", word, got, ok, want)
		}
	}
}

func TestDistance(t *testing.T) {
	for _, c := range []struct {
		a, b        string
		limit, want int
	}{{"kitten", "sitting", 3, 3}, {"kitten", "sitting", 1, 2}, {"ab", "ba", 2, 1}, {"", "abc", 5, 3}, {"é", "é", 0, 0}} {
		if got := Distance(c.a, c.b, c.limit); got != c.want {
			t.Errorf("Distance(%q, %q, %d) = %d, want %d", c.a, c.b, c.limit, got, c.want)
		}
	}
}
