package example

import (
	"fmt"
	"math/rand/v2"
	"time"
)

const sampleBatchCount = 240

// samples makes what a workspace starts with: three glossaries, and two months of batches that end at now.
// The same time gives the same records, and any other the same but for their ids and dates.
func samples(now time.Time) ([]wholeGlossary, []batch) {
	random := rand.New(rand.NewPCG(1, 1))
	glossaries := sampleGlossaries(now.Add(-90*24*time.Hour), random)
	batches := make([]batch, sampleBatchCount)
	for age := range batches {
		b := sampleBatch(age, now, random)
		for _, g := range glossaries {
			if g.languagePair == b.languagePair && random.IntN(4) > 0 {
				b.GlossaryID = &g.ID
			}
		}
		batches[age] = b
	}
	return glossaries, batches
}

func sampleGlossaries(created time.Time, random *rand.Rand) (glossaries []wholeGlossary) {
	sources := []string{"account", "cart", "invoice", "password", "settings", "subscription"}
	for i, sample := range []struct {
		name, language string
		targets        []string
	}{
		{"German product terms", "de", []string{"Konto", "Warenkorb", "Rechnung", "Passwort", "Einstellungen", "Abonnement"}},
		{"French product terms", "fr", []string{"compte", "panier", "facture", "mot de passe", "paramètres", "abonnement"}},
		{"Japanese product terms", "ja", []string{"アカウント", "カート", "請求書", "パスワード", "設定", "サブスクリプション"}},
	} {
		created := created.Add(time.Duration(i) * time.Hour)
		g := wholeGlossary{
			glossary{newID("gl", created, random.Uint32()), sample.name, languagePair{"en", sample.language}, len(sources), timestamp(created)},
			noTerms(),
		}
		for j, source := range sources {
			t := newTerm(source, sample.targets[j])
			g.Terms[t.ID] = t
		}
		glossaries = append(glossaries, g)
	}
	return glossaries
}

// sampleBatch makes the batch that has age newer ones.
func sampleBatch(age int, now time.Time, random *rand.Rand) batch {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	created := now.Add(-time.Duration((age+1)*6*60+random.IntN(5*60)) * time.Minute)
	subject := pick("Help centre", "Release notes", "Checkout pages", "Onboarding emails", "Mobile app", "Terms of service", "Newsletter")
	b := batch{
		ID:           newID("bat", created, random.Uint32()),
		Name:         fmt.Sprintf("%s %d", subject, sampleBatchCount-age),
		languagePair: languagePair{"en", pick("de", "es", "fr", "ja", "pt")},
		WordCount:    200 + random.IntN(12_000),
		CreatedAt:    timestamp(created),
	}
	switch roll := random.IntN(100); {
	case age < 12:
		b.Status = pick(queued, running)
	case roll < 10:
		b.Status = failed
	case roll < 14:
		b.Status = cancelled
	default:
		b.Status = completed
		b.CompletedAt = new(timestamp(created.Add(time.Duration(20+random.IntN(600)) * time.Minute)))
		b.Archived = random.IntN(sampleBatchCount) < age
	}
	return b
}
