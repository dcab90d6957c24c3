package request

import (
	"maps"
	"strings"
	"testing"
)

func TestWordsOf(t *testing.T) {
	got := strings.Join(WordsOf("I’ll pay $1,200.50 -- can't you see https://example.com or ask ben@example.com, OK?"), " ")
	if want := "i will pay $ 0 , can not you see <link> or ask <address> ok ?"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// This fails too if the features have changed and the model was not fitted again.
func TestAsks(t *testing.T) {
	for sentence, want := range map[string]bool{
		"Please pay the invoice by Friday.":                     true,
		"Could you check why the download fails?":               true,
		"What is the status of order 4471?":                     true,
		"Don't forget to book the room.":                        true,
		"Send me the contract.":                                 true,
		"I need the signed contract by Friday.":                 true,
		"Please review it, and call me if you have questions.":  true,
		"Let me know if you have any questions.":                false,
		"Let me know if you would like a copy.":                 false,
		"Please find attached the minutes.":                     false,
		"If you are not the intended recipient, please delete.": false,
		"How are you?":                 false,
		"The report came on Friday.":   false,
		"You were right.?":             false,
		"Look forward to the trip.":    false,
		"We can discuss it on Monday.": false,
	} {
		if got := Fitted().Asks(WordsOf(sentence), Order); got != want {
			t.Errorf("%q: got %t", sentence, got)
		}
	}
}

func TestTheRestOfASentenceWithACourtesyIsJudged(t *testing.T) {
	for sentence, want := range map[string]bool{
		"Could you sign the lease by Friday and let me know if you have questions?": true,
		"Can you send me the report by Friday, and feel free to call.":              true,
		"Please pay by Friday, let me know if you need anything.":                   true,
		"Please find attached invoice 2041, and pay it by March 13.":                true,
		"Please find attached the contract and return a signed copy by Friday.":     true,
		"Please note the new address, and could you pay by Friday?":                 true,
		"Please find attached the minutes and draft contract.":                      false,
		"Please find attached the minutes, and let me know if you have questions.":  false,
		"Please call me, if you have any questions.":                                false,
		"If you have any questions, please call and ask for Ben.":                   false,
		"Feel free to call and ask the desk.":                                       false,
		"Please delete this mail and notify the sender.":                            false,
	} {
		if got := Fitted().Asks(WordsOf(sentence), Order); got != want {
			t.Errorf("%q: got %t", sentence, got)
		}
	}
}

func TestTheModelTellsAProposalFromAStatement(t *testing.T) {
	if !Fitted().Asks(WordsOf("We can discuss it on Monday."), Statement) {
		t.Error("missed the proposal")
	}
	if Fitted().Asks(WordsOf("We sold the plant last year."), Statement) {
		t.Error("took the statement for a request")
	}
}

func TestPromises(t *testing.T) {
	for sentence, want := range map[string]bool{
		"I'll send it tonight.":               true,
		"We will also try to get back to you": true,
		"Thanks, will check.":                 true,
		"Let me look into it.":                true,
		"We'll issue a credit note.":          true,
		"I'll cancel the old order.":          true,
		"We will replace the mugs.":           true,
		"I'll approve it today.":              true,
		"I'll return the signed copy.":        true,
		"I will refund it.":                   true,
		"We will invoice you on Monday.":      true,
		"I will return on Monday.":            false,
		"I will be in Paris.":                 false,
		"I will not send it.":                 false,
		"I doubt I will finish it.":           false,
		"If you like, I will send it.":        false,
		"Ada, our lawyer, will call.":         false,
		"Shall I send it?":                    false,
	} {
		if got := WordsOf(sentence).Promises(); got != want {
			t.Errorf("%q: got %t", sentence, got)
		}
	}
}

func TestAModelSurvivesEncoding(t *testing.T) {
	m := Model{Bias: -0.5, 7: 1.25, 1 << 31: -8}
	if got := decode(m.Encode()); !maps.Equal(got, m) {
		t.Errorf("got %v", got)
	}
}
