package request

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"
)

// A Feature is something that a sentence has, such as a pair of words, known by its hash.
type Feature struct {
	Hash  uint32
	Value float32
}

// classes group the words that play the same part, so that what is learnt of one holds for the others.
var classes = sync.OnceValue(func() map[string]string {
	members := map[string]string{
		"MEET": "meet discuss talk chat visit join attend speak together schedule arrange reschedule catch",
		"CALL": "call contact phone ring email mail write reply respond page text",
		"DO": `send forward review print give provide confirm check look prepare add update sign get make take put set tell advise
			let help bring ask find follow keep note read fill complete submit approve fax handle include remove change use try go
			come see work think consider remember plan pass drop leave file draft finish return verify run pay share invite book fix
			test explain`,
		"ADVERT": `click unsubscribe subscribe download browser app apps free save offer deal newsletter account password online
			website shop win earn enjoy discover emails inbox % $ ` + anyLink,
		"MODAL": "can could would will should may might must",
		"AUX":   "do does did is are was were have has am",
		"WH":    "what when where who which how why",
		"TIME": `today tomorrow tonight monday tuesday wednesday thursday friday saturday sunday week weekend morning afternoon
			evening asap soon later next`,
		"EVENT": "meeting lunch dinner conference breakfast drinks discussion interview appointment coffee",
		"WANT":  "need needs want wanted like love hope appreciate wish suggest propose recommend wondering",
		"DET":   "the a an this that these those any some",
		"ME":    "me us",
		"THEY":  "he she they him her them it his their",
		"LEAD":  "also and but so then just or now however otherwise ok hey hi maybe perhaps",
		"PREP":  "for with on in at of by from about",
		"GLAD":  "glad happy great good nice helpful",
	}
	classOf := map[string]string{}
	for class, words := range members {
		for word := range strings.FieldsSeq(words) {
			classOf[word] = class
		}
	}
	for word := range strings.FieldsSeq("i we you your please if to not ? , ! : my our thanks thank " + anyNumber) {
		classOf[word] = word
	}
	return classOf
})

func classOf(word string) string {
	class, ok := classes()[word]
	switch {
	case ok:
		return class
	case strings.HasSuffix(word, "ed"):
		return "ED"
	case strings.HasSuffix(word, "ing"):
		return "ING"
	}
	return "OTHER"
}

// Features returns the features of a sentence, each once, as a vector of length 1.
// After any change to them or to [WordsOf], fit the model again.
func (w Words) Features() []Feature {
	const (
		stemLength = 5
		pairWindow = 4
	)
	words := slices.Concat([]string{"START"}, w, []string{"END"})
	class := make([]string, len(words))
	for i, word := range words {
		class[i] = classOf(word)
	}
	class[0] = "START"
	class[len(class)-1] = "END"

	features := make([]Feature, 0, 14*len(words))
	add := func(value float32, parts ...string) {
		features = append(features, Feature{Hash: hash(parts), Value: value})
	}
	add(1, "length", strings.Repeat("+", min(len(w)/5, 8)))
	var telling []string // the classes so far, without those that say little
	for i := 1; i < len(words); i++ {
		add(1, "word", words[i])
		add(1, "words", words[i-1], words[i])
		add(0.6, "class", class[i])
		add(0.6, "classes", class[i-1], class[i])
		add(0.6, "word and class", words[i-1], class[i])
		add(0.6, "class and word", class[i-1], words[i])
		if i > 1 {
			add(0.7, "words", words[i-2], words[i-1], words[i])
			add(0.6, "classes", class[i-2], class[i-1], class[i])
		}
		if len(words[i]) >= stemLength {
			add(0.7, "stem", words[i][:stemLength])
		}
		if class[i] == "END" {
			break
		}
		if class[i] != "LEAD" && slices.Contains([]string{"START", ",", ":", "LEAD", "please"}, class[i-1]) {
			add(1, "opening word", words[i])
			add(1.5, "opening class", class[i])
			add(1, "opening class", class[i], class[i+1])
		}
		if class[i] != "OTHER" && class[i] != "DET" && class[i] != "PREP" {
			for _, earlier := range telling[max(0, len(telling)-pairWindow):] {
				add(0.4, "near", earlier, class[i])
			}
			telling = append(telling, class[i])
		}
	}
	return unitVector(features)
}

// hash is FNV-1a. Package hash/fnv would allocate for every feature.
func hash(parts []string) uint32 {
	const offset, prime = 2166136261, 16777619
	h := uint32(offset)
	for _, part := range parts {
		for i := range len(part) {
			h = (h ^ uint32(part[i])) * prime
		}
		h = (h ^ ' ') * prime
	}
	return h
}

func unitVector(features []Feature) []Feature {
	slices.SortFunc(features, func(a, b Feature) int { return cmp.Compare(a.Hash, b.Hash) })
	features = slices.CompactFunc(features, func(a, b Feature) bool { return a.Hash == b.Hash })
	var squares float64
	for _, f := range features {
		squares += float64(f.Value * f.Value)
	}
	length := float32(math.Sqrt(squares))
	for i := range features {
		features[i].Value /= length
	}
	return features
}
