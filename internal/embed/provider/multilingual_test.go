//go:build multilingual

// The model is 480 MB, so this runs only with -tags multilingual. The encoder's
// tests always check its tokenizer, which is all that sets it apart.

package provider_test

import "testing"

func TestEnglishFindsGermanAndJapanese(t *testing.T) {
	e := fetch(t, "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
	matchReference(t, e, "multilingual.json")

	mails := []struct{ question, text string }{
		{"is the rent going up?", "Ab Januar erhöhen wir die Miete um fünf Prozent."},
		{"why is my parcel late?", "Ihr Paket verspätet sich wegen eines Streiks."},
		{"when was the meeting moved to?", "来週の会議は木曜日の午後三時に変更になりました。"},
		{"has the invoice been paid?", "請求書のお支払いを確認いたしました。"},
		{"who feeds the cat?", "Our neighbour looks after the cat while we are away."},
	}
	passages := make([][]float32, len(mails))
	for i, mail := range mails {
		_, passages[i] = embedBothWays(t, e, mail.text)
	}
	for i, mail := range mails {
		question, _ := embedBothWays(t, e, mail.question)
		for j, passage := range passages {
			if j != i && dot(question, passage) >= dot(question, passages[i]) {
				t.Errorf("%q finds %q", mail.question, mails[j].text)
			}
		}
	}
}
