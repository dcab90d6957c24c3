package encoder

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func FuzzTokenizer(f *testing.F) {
	f.Add(`{"added_tokens":[{"id":1,"content":"[SEP]"}],"normalizer":{"type":"BertNormalizer","clean_text":true,"lowercase":true,"handle_chinese_chars":true},
		"pre_tokenizer":{"type":"BertPreTokenizer"},"model":{"type":"WordPiece","unk_token":"?","continuing_subword_prefix":"##",
		"max_input_chars_per_word":9,"vocab":{"[CLS]":0,"[SEP]":1,"?":2,"a":3,"##b":4,"語":5}}}`, "Ább, a[SEP]日本語 İ\xff")
	f.Add(`{"normalizer":{"type":"Precompiled","precompiled_charsmap":"AAAAAA=="},
		"pre_tokenizer":{"pretokenizers":[{"type":"WhitespaceSplit"},{"type":"Metaspace","replacement":"▁","prepend_scheme":"always"}]},
		"model":{"type":"Unigram","unk_id":2,"vocab":[["<s>",0],["</s>",0],["<unk>",0],["▁a",-1],["b",-2.5]]}}`, "ab ▁b 日本語\xff")
	f.Fuzz(func(t *testing.T, file, text string) {
		c := config{Vocabulary: 8, MaxTokens: 12}
		var spec tokenizerSpec
		if json.Unmarshal([]byte(file), &spec) != nil {
			return
		}
		tokenizer, err := spec.tokenizer(c)
		if err != nil {
			return
		}
		// The kernels index the model's tables with these, unchecked.
		ids := tokenizer.tokenize(nil, text)
		if len(ids) < 2 || len(ids) > c.MaxTokens || slices.Min(ids) < 0 || int(slices.Max(ids)) >= c.Vocabulary {
			t.Fatalf("got %v", ids)
		}
		// To stop early changes none of the ids before the cut.
		tokenizer.maxTokens = 1000
		if all, n := tokenizer.tokenize(nil, text), len(ids)-1; !slices.Equal(all[:n], ids[:n]) {
			t.Errorf("got %v, but %v with more room", ids, all)
		}
	})
}

func FuzzCharMap(f *testing.F) {
	// It maps "\x01" to "b": the root, the key's unit, and its value.
	f.Add([]byte("\x0c\x00\x00\x00"+"\x00\x00\x00\x00"+"\x01\x0d\x00\x00"+"\x00\x00\x00\x80"+"b\x00"), "a\x01e\u0301")
	f.Fuzz(func(t *testing.T, data []byte, text string) {
		m, err := parseCharMap(data)
		if err != nil {
			return
		}
		if got, runes := m.normalize(text), len([]rune(text)); len(got) > runes*max(len(m.replacements), 4) {
			t.Errorf("%d characters became %q", runes, got)
		}
	})
}

func FuzzSafetensors(f *testing.F) {
	const header = `{"w":{"dtype":"F32","shape":[1,2],"data_offsets":[4,12]}}`
	f.Add(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+"123456789012"...))
	f.Add(append(binary.LittleEndian.AppendUint64(nil, 1000), header...)) // The header claims more than the file has.
	path := filepath.Join(f.TempDir(), WeightsFile)
	f.Fuzz(func(t *testing.T, content []byte) {
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		file, err := os.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		tensors, err := readTensorFile(file)
		if err != nil {
			return
		}
		// A tensor that is accepted lies within the file.
		for name, entry := range tensors.entries {
			if w, err := tensors.tensor(name, entry.Shape...); err == nil {
				if size := w.data.Size(); size > int64(len(content)) || w.read(make([]float32, size/floatBytes), 0, new([]byte)) != nil {
					t.Errorf("%+v cannot be read", entry)
				}
			}
		}
	})
}
