package provider

import (
	"regexp"

	"github.com/skein/skein/internal/embed/encoder"
)

// prefixes are what a model was trained to read before each kind of text.
type prefixes struct{ question, passage string }

// E5's files do not state its prefixes, so it is known by its id or, in a folder,
// by its weights.
var e5ID = regexp.MustCompile(`(?i)^intfloat/(multilingual-)?e5-`)

const e5SmallV2Weights = "45bfa60070649aae2244fbc9d508537779b93b6f353c17b0f95ceccb1c5116c1"

func (o Options) prefixes() prefixes {
	return prefixes{question: o.QuestionPrefix, passage: o.PassagePrefix}
}

// prefixesFor returns those of a model in process.
func prefixesFor(name string, sums map[string]string, set prefixes) prefixes {
	if set != (prefixes{}) {
		return set
	}
	if e5ID.MatchString(name) || sums[encoder.WeightsFile] == e5SmallV2Weights {
		return prefixes{question: "query: ", passage: "passage: "}
	}
	return prefixes{}
}
