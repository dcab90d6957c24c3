package provider

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/skein/skein/internal/embed/encoder"
	"github.com/skein/skein/internal/embed/huggingface"
)

const (
	defaultModel       = "sentence-transformers/all-MiniLM-L6-v2"
	defaultThreadModel = "sentence-transformers/all-mpnet-base-v2"
	// folderName names any model from a folder, so that moving it changes nothing.
	folderName = "folder"
)

// A pin is a revision of a model, with the SHA-256 of every file that the encoder reads.
type pin struct {
	revision string
	sums     map[string]string
}

// pins has those of the models that Skein fetches unasked.
var pins = map[string]pin{
	defaultModel: {"1110a243fdf4706b3f48f1d95db1a4f5529b4d41", map[string]string{
		encoder.ConfigFile:    "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
		encoder.TokenizerFile: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
		encoder.WeightsFile:   "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
		encoder.ModulesFile:   "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf",
		encoder.PoolingFile:   "4be450dde3b0273bb9787637cfbd28fe04a7ba6ab9d36ac48e92b11e350ffc23",
		encoder.SentenceFile:  "fc1993fde0a95c24ec6c022539d41cf6e2f7c9721e5415d6fb6897472a9cd4b7",
	}},
	defaultThreadModel: {"e8c3b32edf5434bc2275fc9bab85f82640a19130", map[string]string{
		encoder.ConfigFile:    "d46a3e04ded82bba22528424480697d394eeda6a27484e08c5bb2bdf5906cfa0",
		encoder.TokenizerFile: "b8be2c30ba5dd723a6d5ee26d013da103d5408d92ddcb23747622f9e48f1d842",
		encoder.WeightsFile:   "78c0197b6159d92658e319bc1d72e4c73a9a03dd03815e70e555c5ef05615658",
		encoder.ModulesFile:   "84e40c8e006c9b1d6c122e02cba9b02458120b5fb0c87b746c41e0207cf642cf",
		encoder.PoolingFile:   "a37f83ada23e7887be6b88f4998927dbeac0038af301553c7cd5461413bf1a56",
		encoder.SentenceFile:  "cabfacded9272091a06ff595a46ef027a76ddf4ac9e77d0fcf11c605748f1667",
	}},
}

// locate returns the name and the folder of a model, and downloads it if necessary.
func locate(ctx context.Context, opts Options) (name, dir string, err error) {
	if isFolder(opts.Model) {
		return folderName, opts.Model, nil
	}
	if !huggingface.IsID(opts.Model) {
		return "", "", fmt.Errorf("no such folder; name a model's folder, or a hub id such as %s", defaultModel)
	}
	dir, err = huggingface.Fetch(ctx, hubModel(opts.Model), opts.Progress)
	return opts.Model, dir, err
}

func isFolder(model string) bool {
	info, err := os.Stat(model)
	return err == nil && info.IsDir()
}

func hubModel(id string) huggingface.Model {
	sums := pins[id].sums
	required := func(name string) huggingface.File { return huggingface.File{Name: name, SHA256: sums[name]} }
	optional := func(name string) huggingface.File {
		return huggingface.File{Name: name, SHA256: sums[name], Optional: sums == nil}
	}
	return huggingface.Model{
		ID:       id,
		Revision: cmp.Or(pins[id].revision, "main"),
		Settings: []huggingface.File{
			required(encoder.ConfigFile), required(encoder.TokenizerFile),
			optional(encoder.ModulesFile), optional(encoder.PoolingFile), optional(encoder.SentenceFile),
		},
		Check:   checkSettings,
		Weights: required(encoder.WeightsFile),
	}
}

func checkSettings(dir string) error {
	if err := encoder.Check(dir); err != nil {
		return withFix(err, "check the model's id and HF_ENDPOINT")
	}
	return nil
}

// checksums returns the SHA-256 of each file in dir that shapes the vectors.
func checksums(dir string) (map[string]string, error) {
	sums := make(map[string]string)
	for file := range pins[defaultModel].sums {
		sum, err := huggingface.Checksum(filepath.Join(dir, file))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		sums[file] = sum
	}
	return sums, nil
}

// identify returns a model's name and a digest of its files and prefixes. Stores
// keep the result, so its form must not change.
func identify(name string, sums map[string]string, p prefixes) string {
	digest := sha256.New()
	for _, file := range slices.Sorted(maps.Keys(sums)) {
		fmt.Fprintf(digest, "%s  %s\n", sums[file], file)
	}
	if p.question == "" && p.passage != "" { // Otherwise it would pass for the same prefix before questions.
		fmt.Fprintln(digest)
	}
	fmt.Fprint(digest, p.question+p.passage)
	for id, pinned := range pins {
		if maps.Equal(sums, pinned.sums) {
			name = id
		}
	}
	return fmt.Sprintf("%s@%.6x", name, digest.Sum(nil))
}
