package encoder

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLayers is far above BERT-large's 24. Other sizes must match the weights.
const maxLayers = 256

// config is a model's shape, from its ConfigFile and SentenceFile.
type config struct {
	ModelType     string   `json:"model_type"`
	Architectures []string `json:"architectures"`
	Activation    string   `json:"hidden_act"`
	PositionType  string   `json:"position_embedding_type"`

	Hidden       int     `json:"hidden_size"`
	Intermediate int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Layers       int     `json:"num_hidden_layers"`
	Positions    int     `json:"max_position_embeddings"`
	TokenTypes   int     `json:"type_vocab_size"`
	Vocabulary   int     `json:"vocab_size"`
	Epsilon      float32 `json:"layer_norm_eps"`

	MaxTokens int  `json:"max_seq_length"`
	LowerCase bool `json:"do_lower_case"`
}

func (c config) headSize() int { return c.Hidden / c.Heads }

// firstPosition returns the row of the position embeddings that the first token gets.
func (c config) firstPosition() int {
	if c.ModelType == mpnet {
		return mpnetFirstPosition
	}
	return 0
}

// architectures has those of each type of model that have no further head, or one that a sentence encoder ignores.
var architectures = map[string][]string{"bert": {"BertModel"}, mpnet: {"MPNetModel", "MPNetForMaskedLM"}}

func readConfig(dir string) (config, error) {
	c := config{Activation: "gelu", PositionType: "absolute", TokenTypes: 2, Epsilon: 1e-12}
	if err := readJSON(dir, ConfigFile, &c); err != nil {
		return config{}, err
	}
	if err := readOptionalJSON(dir, SentenceFile, &c); err != nil {
		return config{}, err
	}
	c.MaxTokens = min(cmp.Or(c.MaxTokens, c.Positions), c.Positions-c.firstPosition())
	if err := cmp.Or(c.check(), checkModules(dir), checkPooling(dir)); err != nil {
		return config{}, err
	}
	return c, nil
}

func (c config) check() error {
	switch {
	case architectures[c.ModelType] == nil:
		return unsupported("architecture %q, only bert and mpnet", c.ModelType)
	case len(c.Architectures) > 0 && !slices.Contains(architectures[c.ModelType], c.Architectures[0]):
		return unsupported("architecture %q, only %s", c.Architectures[0], architectures[c.ModelType][0])
	case c.Activation != "gelu":
		return unsupported("activation %q, only gelu", c.Activation)
	case c.PositionType != "absolute":
		return unsupported("position embedding %q, only absolute", c.PositionType)
	case min(c.Hidden, c.Intermediate, c.Heads, c.Layers, c.TokenTypes, c.Vocabulary) < 1, c.MaxTokens < 2:
		return fmt.Errorf("%s: a size is missing or too small", ConfigFile)
	case c.Layers > maxLayers:
		return unsupported("depth of %d layers, at most %d", c.Layers, maxLayers)
	case c.Hidden%c.Heads != 0, c.headSize()%(2*panelWidth) != 0:
		return unsupported("head size %d/%d, only multiples of %d", c.Hidden, c.Heads, 2*panelWidth)
	case c.Hidden%blockSize != 0:
		return unsupported("hidden size %d, only multiples of %d", c.Hidden, blockSize)
	case c.Intermediate%blockSize != 0:
		return unsupported("intermediate size %d, only multiples of %d", c.Intermediate, blockSize)
	}
	return nil
}

// checkModules refuses a model with further steps, such as a dense projection.
func checkModules(dir string) error {
	var modules []struct {
		Type string `json:"type"`
	}
	if err := readOptionalJSON(dir, ModulesFile, &modules); err != nil {
		return err
	}
	for _, module := range modules {
		class := module.Type[strings.LastIndex(module.Type, ".")+1:]
		switch class {
		case "Transformer", "Pooling", "Normalize":
		default:
			return unsupported("module %q", class)
		}
	}
	return nil
}

// checkPooling refuses any pooling but the mean. The file may name one mode, or have a flag for each mode.
func checkPooling(dir string) error {
	var settings map[string]any
	if err := readOptionalJSON(dir, PoolingFile, &settings); err != nil {
		return err
	}
	if mode, ok := settings["pooling_mode"]; ok && mode != "mean" {
		return unsupported("pooling %q, only mean", fmt.Sprint(mode))
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		mode, ok := strings.CutPrefix(key, "pooling_mode_")
		if ok && settings[key] == true && mode != "mean_tokens" {
			return unsupported("pooling %q, only mean", mode)
		}
	}
	return nil
}

// An unsupportedError matches [errors.ErrUnsupported].
type unsupportedError string

func (e unsupportedError) Error() string      { return "unsupported " + string(e) }
func (unsupportedError) Is(target error) bool { return target == errors.ErrUnsupported }

func unsupported(format string, args ...any) error {
	return unsupportedError(fmt.Sprintf(format, args...))
}

func readJSON(dir, name string, into any) error {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func readOptionalJSON(dir, name string, into any) error {
	if err := readJSON(dir, name, into); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
