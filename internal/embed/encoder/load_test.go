package encoder_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/skein/skein/internal/embed/encoder"
	"github.com/skein/skein/internal/testkit/embeddertest"
)

// An edit returns a file's new content, or nil to remove the file.
type edit func(content []byte) []byte

func replace(from, to string) edit {
	return func(content []byte) []byte { return bytes.Replace(content, []byte(from), []byte(to), 1) }
}

func write(content string) edit { return func([]byte) []byte { return []byte(content) } }

// unigram writes a small Unigram tokenizer, but for one change.
func unigram(from, to string) edit {
	return write(strings.Replace(`{"normalizer":{"type":"Precompiled","precompiled_charsmap":"AAAAAA=="},
		"pre_tokenizer":{"type":"Sequence","pretokenizers":[
			{"type":"WhitespaceSplit"},{"type":"Metaspace","replacement":"▁","prepend_scheme":"always"}]},
		"model":{"type":"Unigram","unk_id":2,"byte_fallback":false,"vocab":[["<s>",0],["</s>",0],["<unk>",0]]}}`, from, to, 1))
}

func remove([]byte) []byte { return nil }

// edited returns a folder that is the default model but for one file.
func edited(t *testing.T, file string, change edit) string {
	t.Helper()
	from := embeddertest.Folder(t)
	to := t.TempDir()
	err := fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		source := filepath.Join(from, name)
		target := filepath.Join(to, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case name != file:
			return os.Symlink(source, target)
		}
		content, err := os.ReadFile(source)
		content = change(content)
		if err != nil || content == nil {
			return err
		}
		return os.WriteFile(target, content, 0o644)
	})
	if err != nil {
		t.Fatal(err)
	}
	return to
}

func TestLoadRefuses(t *testing.T) {
	const config, tokenizer, weights = encoder.ConfigFile, encoder.TokenizerFile, encoder.WeightsFile
	packed := filepath.Join(t.TempDir(), "packed") // must hide no fault
	loadPacked(t, embeddertest.Folder(t), packed)
	for _, test := range []struct {
		file   string
		change edit
		want   string
	}{
		{config, replace(`"bert"`, `"roberta"`), `unsupported architecture "roberta"`},
		{config, replace("BertModel", "BertForMaskedLM"), `unsupported architecture "BertForMaskedLM"`},
		{config, replace(`"gelu"`, `"relu"`), `unsupported activation "relu"`},
		{config, replace("absolute", "alibi"), `unsupported position embedding "alibi"`},
		{config, replace(": 384", ": 312"), "unsupported head size 312/12"},
		{config, replace(`heads": 12`, `heads": 1, "hidden_size": 416`), "unsupported hidden size 416"},
		{config, replace(": 1536", ": 1530"), "unsupported intermediate size 1530"},
		{config, replace(`layers": 6`, `layers": 6000000000`), "unsupported depth"},
		{config, replace(`heads": 12`, `heads": 0`), "a size is missing"},
		{config, replace(": 1536", ": 1600"), "is [1536], but config.json says [1600]"},
		{config, replace(`layers": 6`, `layers": 7`), "no tensor encoder.layer.6."},
		{config, replace("30522", "30000"), "beyond the model's 30000"},
		{config, write("<html>"), "config.json: invalid character"},
		{config, remove, "config.json: no such file"},
		{tokenizer, write(`{"model":{"type":"BPE"}}`), `unsupported tokenizer "BPE"`},
		{tokenizer, unigram("Precompiled", "NFKC"), `unsupported normalizer "NFKC" for Unigram`},
		{tokenizer, unigram("always", "never"), `unsupported pre-tokenizer "Sequence" for Unigram`},
		{tokenizer, unigram("false", "true"), "unsupported Unigram with byte_fallback"},
		{tokenizer, unigram("AAAAAA==", "BAAAAA=="), "the character map is cut short"},
		{tokenizer, unigram(`id":2`, `id":3`), "lacks its unknown token"},
		{tokenizer, unigram(`["<s>",0]`, `[0,"<s>"]`), "entry 0 of the vocabulary"},
		{tokenizer, unigram("</s>", "<end>"), `lacks "</s>"`},
		{tokenizer, replace("BertNormalizer", "NFKC"), `unsupported normalizer "NFKC"`},
		{tokenizer, replace("BertPreTokenizer", "Metaspace"), `unsupported pre-tokenizer "Metaspace"`},
		{tokenizer, replace(`"normalized":false`, `"normalized":true`), `unsupported added token "[PAD]"`},
		{tokenizer, replace(`"[UNK]":100`, `"[WHAT]":100`), `lacks "[UNK]"`},
		{encoder.PoolingFile, replace(`cls_token": false`, `cls_token": true`), `unsupported pooling "cls_token"`},
		{encoder.PoolingFile, write(`{"pooling_mode":"max"}`), `unsupported pooling "max"`},
		{encoder.ModulesFile, replace("models.Normalize", "models.Dense"), `unsupported module "Dense"`},
		{weights, write("version https://git-lfs.github.com/spec/v1\n"), "not a safetensors file"},
		{weights, func(content []byte) []byte { return content[:len(content)/2] }, "cut short"},
		{weights, replace("F32", "F16"), `unsupported number type "F16"`},
	} {
		t.Run(test.want, func(t *testing.T) {
			_, err := encoder.Load(edited(t, test.file, test.change), packed)
			if err == nil || !strings.Contains(err.Error(), test.want) {
				t.Fatalf("got %v", err)
			}
			if errors.Is(err, errors.ErrUnsupported) != strings.HasPrefix(test.want, "unsupported") {
				t.Errorf("%v is in the wrong class", err)
			}
		})
	}
}

func TestLengthFollowsTheModel(t *testing.T) {
	text := strings.Repeat("word ", 1000)
	for _, test := range []struct {
		change edit
		want   int
	}{
		{replace("256", "128"), 128},
		{replace("256", "9000"), 512},
		{remove, 512},
	} {
		e := load(t, edited(t, encoder.SentenceFile, test.change))
		if got := len(e.Tokenize(text)); got != test.want {
			t.Errorf("%d tokens, want %d", got, test.want)
		}
	}
}

func TestCasedModelKeepsCapitalsAndAccents(t *testing.T) {
	e := load(t, edited(t, encoder.TokenizerFile, replace(`"lowercase":true`, `"lowercase":false`)))
	// The default vocabulary has neither, so they make a word unknown (100).
	if got, want := e.Tokenize("The the thé"), []int32{101, 100, 1996, 100, 102}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPackedFileChangesNoVector(t *testing.T) {
	dir := embeddertest.Folder(t)
	packed := filepath.Join(t.TempDir(), "new", "packed")
	want := encode(t, loadPacked(t, dir, packed), "rent")
	good, err := os.ReadFile(packed)
	if err != nil {
		t.Fatal(err)
	}
	// Caches outlive the program. If this changes, raise packedVersion.
	if got := fmt.Sprintf("%.8x", sha256.Sum256(good)); got != "9cf3cce440a6650f" {
		t.Errorf("the packed file's digest is %s", got)
	}
	flipped := slices.Clone(good)
	flipped[1000] ^= 0x40
	for name, content := range map[string][]byte{"good": good, "flipped": flipped, "short": good[:2]} {
		if err := os.WriteFile(packed, content, 0o644); err != nil {
			t.Fatal(err)
		}
		before, _ := os.Stat(packed)
		if !slices.Equal(encode(t, loadPacked(t, dir, packed), "rent"), want) {
			t.Errorf("a %s file gives another vector", name)
		}
		if after, _ := os.Stat(packed); os.SameFile(before, after) != (name == "good") {
			t.Errorf("a %s file is kept: %v", name, os.SameFile(before, after))
		}
	}
	unwritable := filepath.Join(packed, "below a file")
	if !slices.Equal(encode(t, loadPacked(t, dir, unwritable), "rent"), want) {
		t.Error("a cache that cannot be written gives another vector")
	}
}
