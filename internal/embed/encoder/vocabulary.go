package encoder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// tokenizerSpec is the part of a TokenizerFile that affects the ids of a single text.
type tokenizerSpec struct {
	AddedTokens []addedToken `json:"added_tokens"`
	Normalizer  struct {
		Type         string `json:"type"`
		CleanText    bool   `json:"clean_text"`
		SplitChinese bool   `json:"handle_chinese_chars"`
		StripAccents *bool  `json:"strip_accents"` // null follows Lowercase
		Lowercase    bool   `json:"lowercase"`
		CharMap      []byte `json:"precompiled_charsmap"`
	} `json:"normalizer"`
	PreTokenizer preTokenizerSpec `json:"pre_tokenizer"`
	Model        struct {
		Type         string          `json:"type"`
		Unknown      string          `json:"unk_token"`
		UnknownID    uint            `json:"unk_id"`
		ByteFallback bool            `json:"byte_fallback"`
		Continuation string          `json:"continuing_subword_prefix"`
		MaxWordRunes int             `json:"max_input_chars_per_word"`
		Vocabulary   json.RawMessage `json:"vocab"` // its form depends on Type
	} `json:"model"`
}

type preTokenizerSpec struct {
	Type  string             `json:"type"`
	Steps []preTokenizerSpec `json:"pretokenizers"`
	Mark  string             `json:"replacement"`
	// Older files say with a flag whether words are marked, and newer ones by name.
	AddPrefix bool   `json:"add_prefix_space"`
	Prepend   string `json:"prepend_scheme"`
}

// marksWords reports whether p cuts at spaces and puts wordMark before each word.
func (p preTokenizerSpec) marksWords() bool {
	if len(p.Steps) != 2 || p.Steps[0].Type != "WhitespaceSplit" {
		return false
	}
	m := p.Steps[1]
	return m.Type == "Metaspace" && m.Mark == wordMark && (m.Prepend == "always" || m.Prepend == "" && m.AddPrefix)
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
	t, err := spec.tokenizer(c)
	if err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return nil, fmt.Errorf("%s: %w", TokenizerFile, err)
	}
	return t, err
}

func (s *tokenizerSpec) tokenizer(c config) (*tokenizer, error) {
	for _, token := range s.AddedTokens {
		// Normalising leaves a token such as <unk> as it is, so that only its other spellings would be missed.
		changes := token.Normalized && token.Content != strings.ToLower(token.Content)
		if changes || token.SingleWord || token.Content == "" {
			return nil, unsupported("added token %q, only those matched as written", token.Content)
		}
	}
	// Where two added tokens begin at one place, the longer wins.
	slices.SortFunc(s.AddedTokens, func(a, b addedToken) int { return cmp.Compare(len(b.Content), len(a.Content)) })

	switch {
	case s.Model.Type == "Unigram":
		return s.unigram(c)
	// Early files leave the type out, and only WordPiece limits a word's length.
	case s.Model.Type == "WordPiece", s.Model.Type == "" && s.Model.MaxWordRunes != 0:
		return s.wordPiece(c)
	}
	return nil, unsupported("tokenizer %q, only WordPiece and Unigram", s.Model.Type)
}

func (s *tokenizerSpec) wordPiece(c config) (*tokenizer, error) {
	n := s.Normalizer
	switch {
	case n.Type != "BertNormalizer" || !n.CleanText:
		return nil, unsupported("normalizer %q, only BertNormalizer with clean_text", n.Type)
	case s.PreTokenizer.Type != "BertPreTokenizer":
		return nil, unsupported("pre-tokenizer %q, only BertPreTokenizer", s.PreTokenizer.Type)
	}
	pieces := make(map[string]int32, min(c.Vocabulary, len(s.Model.Vocabulary)))
	if err := json.Unmarshal(s.Model.Vocabulary, &pieces); err != nil {
		return nil, err
	}
	w := &wordPiece{
		pieces:       pieces,
		unknown:      pieces[s.Model.Unknown],
		continuation: s.Model.Continuation,
		maxWordRunes: s.Model.MaxWordRunes,
		splitChinese: n.SplitChinese,
		stripAccents: *cmp.Or(n.StripAccents, &n.Lowercase),
		lowerCase:    n.Lowercase || c.LowerCase,
	}
	first, last := "[CLS]", "[SEP]"
	if c.ModelType == mpnet {
		first, last = "<s>", "</s>"
	}
	if err := s.checkPieces(pieces, c.Vocabulary, first, last, s.Model.Unknown); err != nil {
		return nil, err
	}
	return &tokenizer{splitter: w, added: s.AddedTokens, first: pieces[first], last: pieces[last], maxTokens: c.MaxTokens}, nil
}

func (s *tokenizerSpec) unigram(c config) (*tokenizer, error) {
	switch {
	case s.Normalizer.Type != "Precompiled":
		return nil, unsupported("normalizer %q for Unigram, only Precompiled", s.Normalizer.Type)
	case !s.PreTokenizer.marksWords():
		return nil, unsupported("pre-tokenizer %q for Unigram, only WhitespaceSplit and then Metaspace", s.PreTokenizer.Type)
	case s.Model.ByteFallback, c.LowerCase:
		return nil, unsupported("Unigram with byte_fallback or do_lower_case")
	}
	chars, err := parseCharMap(s.Normalizer.CharMap)
	if err != nil {
		return nil, err
	}
	var entries [][2]any
	if err := json.Unmarshal(s.Model.Vocabulary, &entries); err != nil {
		return nil, err
	}
	if s.Model.UnknownID >= uint(len(entries)) {
		return nil, errors.New("the vocabulary lacks its unknown token")
	}
	u := &unigram{chars: chars, pieces: make(map[string]int32, len(entries)), unknown: int32(s.Model.UnknownID)}
	for id, entry := range entries {
		piece, isText := entry[0].(string)
		score, isNumber := entry[1].(float64)
		if !isText || !isNumber {
			return nil, fmt.Errorf("entry %d of the vocabulary is not a piece and a score", id)
		}
		u.pieces[piece] = int32(id)
		u.scores = append(u.scores, score)
		u.longest = max(u.longest, len(piece))
	}
	u.unknownScore = slices.Min(u.scores) - unknownPenalty
	if err := s.checkPieces(u.pieces, c.Vocabulary, "<s>", "</s>"); err != nil {
		return nil, err
	}
	return &tokenizer{
		splitter:  u,
		added:     s.AddedTokens,
		first:     u.pieces["<s>"],
		last:      u.pieces["</s>"],
		maxTokens: c.MaxTokens,
	}, nil
}

// checkPieces returns an error unless the vocabulary has the needed pieces, and every id is below size.
func (s *tokenizerSpec) checkPieces(pieces map[string]int32, size int, needed ...string) error {
	for _, piece := range needed {
		if _, ok := pieces[piece]; !ok {
			return fmt.Errorf("the vocabulary lacks %q", piece)
		}
	}
	outside := func(id int32) bool { return id < 0 || int(id) >= size }
	for piece, id := range pieces {
		if outside(id) {
			return fmt.Errorf("token %q is beyond the model's %d", piece, size)
		}
	}
	for _, token := range s.AddedTokens {
		if outside(token.ID) {
			return fmt.Errorf("token %q is beyond the model's %d", token.Content, size)
		}
	}
	return nil
}
