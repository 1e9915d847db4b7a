package evidence

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// A batch is a folder of model-written, model-labelled answers about synthetic
// incidents. NAME.json holds what the tools returned, and NAME.txt the answers,
// between lines of "---", each after its question, which starts with "? ". An answer
// is true as it stands; {{true|kind:wrong}} also yields one with that one change.

type incident struct {
	Now      time.Time
	Told     string
	Evidence []Evidence
}

type sample struct {
	incident
	asked, answer string
	change        string // the corruption, in its context
}

func (s sample) check() []Unsupported {
	_, faults := Check(s.answer, s.Evidence, Given{Asked: s.asked, Told: s.Told, Now: s.Now})
	return faults
}

var corruption = regexp.MustCompile(`\{\{([^|]*)\|(\w+):([^}]*)\}\}`)

// readBatch returns the samples by label: "true", or what was corrupted. In the
// fresh batch each labelled figure is also scaled, which no author chose.
func readBatch(t testing.TB, name string) map[string][]sample {
	samples := map[string][]sample{}
	truth := func(text string) string { return corruption.ReplaceAllString(text, "$1") }
	files, _ := filepath.Glob(filepath.Join("testdata", name, "*.txt")) // the pattern is valid
	for _, file := range files {
		var s sample
		if err := json.Unmarshal(readFile(t, strings.TrimSuffix(file, "txt")+"json"), &s.incident); err != nil {
			t.Fatal(err)
		}
		for text := range strings.SplitSeq(string(readFile(t, file)), "\n---\n") {
			if rest, ok := strings.CutPrefix(text, "? "); ok { // or else the question before holds
				s.asked, text, _ = strings.Cut(rest, "\n")
			}
			add := func(label, answer string) {
				s.answer = answer
				samples[label] = append(samples[label], s)
			}
			add("true", truth(text))
			for _, at := range corruption.FindAllStringSubmatchIndex(text, -1) {
				with := func(wrong string) string {
					head, tail := truth(text[:at[0]]), truth(text[at[1]:])
					s.change = strconv.Quote(head[max(0, len(head)-40):] + "»" + wrong + "«" + tail[:min(len(tail), 40)])
					return head + wrong + tail
				}
				add(text[at[4]:at[5]], with(text[at[6]:at[7]]))
				if value, err := strconv.ParseFloat(text[at[2]:at[3]], 64); err == nil && name == "fresh" && text[at[4]:at[5]] == "figure" {
					add("scaled figure", with(Number(value*0.7)))
					add("scaled figure", with(Number(value*1.3)))
				}
			}
		}
	}
	return samples
}

func readFile(t testing.TB, name string) []byte {
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// claimsIn counts the sentences and rows that have a digit or a quotation.
func claimsIn(answer string) (n int) {
	for _, s := range splitSentences(answer) {
		if text := citation.ReplaceAllString(s.text, ""); strings.ContainsAny(text, "0123456789") || quotation.MatchString(text) {
			n++
		}
	}
	return n
}

func everyFifth(all []sample) (some []sample) {
	for five := range slices.Chunk(all, 5) {
		some = append(some, five[0])
	}
	return some
}

// TestCorpus guards what was measured. With -v it judges every wrong figure, and prints the measurements.
func TestCorpus(t *testing.T) {
	for batch, limits := range map[string]struct{ falseFlags, misses float64 }{
		"tuned": {0.005, 0.12}, // the check was corrected against these
		"fresh": {0.015, 0.15}, // written after its last change; whoever changes it moves these there, and writes more
	} {
		t.Run(batch, func(t *testing.T) {
			t.Parallel()
			samples := readBatch(t, batch)
			var claims, flagged, flaggedAnswers int
			falseFlags := map[Unsupported]bool{}
			for _, s := range samples["true"] {
				faults := s.check()
				claims, flagged, flaggedAnswers = claims+claimsIn(s.answer), flagged+len(faults), flaggedAnswers+min(1, len(faults))
				for _, fault := range faults {
					falseFlags[fault] = true
					t.Logf("flagged in %.30q: %v", s.answer, fault)
				}
			}
			t.Logf("true: %d flags on %d claims, in %d of %d answers", flagged, claims, flaggedAnswers, len(samples["true"]))
			delete(samples, "true")

			var wrong, missed int
			for _, label := range slices.Sorted(maps.Keys(samples)) {
				if !testing.Verbose() && strings.HasSuffix(label, "figure") {
					samples[label] = everyFifth(samples[label])
				}
				caught := 0
				for _, s := range samples[label] {
					if slices.ContainsFunc(s.check(), func(fault Unsupported) bool { return !falseFlags[fault] }) {
						caught++
					} else {
						t.Logf("missed (%s): %s", label, s.change)
					}
				}
				t.Logf("%s: %d of %d caught", label, caught, len(samples[label]))
				wrong, missed = wrong+len(samples[label]), missed+len(samples[label])-caught
			}
			if claims == 0 || float64(flagged) > limits.falseFlags*float64(claims) || float64(missed) > limits.misses*float64(wrong) {
				t.Errorf("%d of %d true claims flagged, and %d of %d wrong ones missed", flagged, claims, missed, wrong)
			}
		})
	}
}

func BenchmarkCheck(b *testing.B) {
	s := readBatch(b, "tuned")["true"][0]
	for b.Loop() {
		s.check()
	}
}
