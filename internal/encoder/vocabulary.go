package encoder

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
)

// tokenizerSpec is the part of a TokenizerFile that bears on one text's ids.
type tokenizerSpec struct {
	AddedTokens []addedToken `json:"added_tokens"`
	Normalizer  struct {
		Type         string `json:"type"`
		CleanText    bool   `json:"clean_text"`
		SplitChinese bool   `json:"handle_chinese_chars"`
		StripAccents *bool  `json:"strip_accents"` // null follows Lowercase
		Lowercase    bool   `json:"lowercase"`
	} `json:"normalizer"`
	PreTokenizer struct {
		Type string `json:"type"`
	} `json:"pre_tokenizer"`
	Model struct {
		Type         string          `json:"type"`
		Unknown      string          `json:"unk_token"`
		Continuation string          `json:"continuing_subword_prefix"`
		MaxWordRunes int             `json:"max_input_chars_per_word"`
		Vocabulary   json.RawMessage `json:"vocab"` // its form depends on Type
	} `json:"model"`
}

// An addedToken, such as [SEP], is recognised wherever it stands in a text.
type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	Normalized bool   `json:"normalized"`
	SingleWord bool   `json:"single_word"`
}

func readTokenizer(dir string, c config) (*tokenizer, error) {
	var spec tokenizerSpec
	if err := readJSON(dir, TokenizerFile, &spec); err != nil {
		return nil, err
	}
	if err := spec.check(); err != nil {
		return nil, err
	}
	pieces, err := spec.pieces(c.Vocabulary)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", TokenizerFile, err)
	}
	// Where two added tokens begin at one place, the longer wins.
	slices.SortFunc(spec.AddedTokens, func(a, b addedToken) int { return cmp.Compare(len(b.Content), len(a.Content)) })

	n := spec.Normalizer
	return &tokenizer{
		pieces:       pieces,
		added:        spec.AddedTokens,
		first:        pieces["[CLS]"],
		last:         pieces["[SEP]"],
		unknown:      pieces[spec.Model.Unknown],
		continuation: spec.Model.Continuation,
		maxWordRunes: spec.Model.MaxWordRunes,
		maxTokens:    c.MaxTokens,
		splitChinese: n.SplitChinese,
		stripAccents: *cmp.Or(n.StripAccents, &n.Lowercase),
		lowerCase:    n.Lowercase || c.LowerCase,
	}, nil
}

func (s *tokenizerSpec) check() error {
	switch {
	// Early files leave the type out, and only WordPiece limits a word's length.
	case s.Model.Type != "WordPiece" && (s.Model.Type != "" || s.Model.MaxWordRunes == 0):
		return unsupported("tokenizer %q, only WordPiece", s.Model.Type)
	case s.Normalizer.Type != "BertNormalizer" || !s.Normalizer.CleanText:
		return unsupported("normalizer %q, only BertNormalizer with clean_text", s.Normalizer.Type)
	case s.PreTokenizer.Type != "BertPreTokenizer":
		return unsupported("pre-tokenizer %q, only BertPreTokenizer", s.PreTokenizer.Type)
	}
	for _, token := range s.AddedTokens {
		if token.Normalized || token.SingleWord || token.Content == "" {
			return unsupported("added token %q, only those matched as written", token.Content)
		}
	}
	return nil
}

// pieces returns the vocabulary, whose ids must all be below size.
func (s *tokenizerSpec) pieces(size int) (map[string]int32, error) {
	pieces := make(map[string]int32, min(size, len(s.Model.Vocabulary)))
	if err := json.Unmarshal(s.Model.Vocabulary, &pieces); err != nil {
		return nil, err
	}
	for _, piece := range []string{"[CLS]", "[SEP]", s.Model.Unknown} {
		if _, ok := pieces[piece]; !ok {
			return nil, fmt.Errorf("the vocabulary lacks %q", piece)
		}
	}
	outside := func(id int32) bool { return id < 0 || int(id) >= size }
	for piece, id := range pieces {
		if outside(id) {
			return nil, fmt.Errorf("token %q is beyond the model's %d", piece, size)
		}
	}
	for _, token := range s.AddedTokens {
		if outside(token.ID) {
			return nil, fmt.Errorf("token %q is beyond the model's %d", token.Content, size)
		}
	}
	return pieces, nil
}
