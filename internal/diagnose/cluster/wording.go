package cluster

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"
	"k8s.io/apimachinery/pkg/labels"
)

// maxQuote is the most characters of a message that a summary repeats.
const maxQuote = 200

// clip puts text on one line, and keeps both ends of a long one: an error's
// subject comes first, and its cause last.
func clip(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit/2]) + "…" + string(runes[len(runes)-limit/2:])
}

func quote(text string) string { return "“" + clip(text, maxQuote) + "”" }

func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(text[size:], ".") + "."
}

// series lists a few distinct things, in order.
func series[T any](items []T) string {
	const limit = 4
	var words []string
	for _, item := range items {
		words = append(words, fmt.Sprint(item))
	}
	slices.Sort(words)
	words = slices.Compact(words)
	if len(words) > limit {
		words = append(words[:limit-1], fmt.Sprintf("%d more", len(words)-limit+1))
	}
	if len(words) == 0 {
		return "none"
	}
	return english.WordSeries(words, "and")
}

func count(n int, noun string) string { return english.Plural(n, noun, "") }

func span(d time.Duration) string {
	if d < 2*time.Minute {
		return fmt.Sprintf("%.0f s", d.Seconds())
	}
	if d < 2*time.Hour {
		return fmt.Sprintf("%.0f min", d.Minutes())
	}
	if d < 48*time.Hour {
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

func pairs(m map[string]string) string { return labels.Set(m).String() }

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// kubectl writes a command whose every argument stays one word in a POSIX shell.
func kubectl(namespace string, args ...string) string {
	if namespace != "" {
		args = append([]string{"-n", namespace}, args...)
	}
	words := []string{"kubectl"}
	for _, arg := range args {
		// A backtick would end the quotes that run puts around the command, and reports change white space.
		if strings.Contains(arg, "`") || strings.Contains(arg, "  ") || strings.ContainsFunc(arg, unicode.IsControl) {
			arg = "VALUE"
		}
		if !shellSafe.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
		words = append(words, arg)
	}
	return strings.Join(words, " ")
}

// run is kubectl, set off from the sentence around it.
func run(namespace string, args ...string) string { return "`" + kubectl(namespace, args...) + "`" }

// patch is the command that sets one field, by its JSON pointer.
func patch(e Entity, path string, value any) string {
	operations, _ := json.Marshal([]map[string]any{{"op": "replace", "path": path, "value": value}}) // only strings, numbers and maps of them come here
	return run(e.Namespace, "patch", e.String(), "--type=json", "-p", string(operations))
}

func edit(e Entity) string { return run(e.Namespace, "edit", e.String()) }

func containsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// submatch returns the first group that re finds in text, or "".
func submatch(re *regexp.Regexp, text string) string {
	if m := re.FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}
