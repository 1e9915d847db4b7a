package logpattern

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"srelens/internal/telemetry"
)

func linesOf(messages ...string) []telemetry.LogLine {
	lines := make([]telemetry.LogLine, len(messages))
	for i, message := range messages {
		lines[i] = telemetry.LogLine{Service: "api", Message: message}
	}
	return lines
}

func TestGroup(t *testing.T) {
	for name, c := range map[string]struct{ messages, want []string }{
		"numbers, addresses and lists of ids": {
			[]string{"dial 10.0.0.1:80 for [1, 2, 3]", "dial 10.9.8.7:443 for [4]"},
			[]string{"2 dial <*> for [<*>]"},
		},
		"a word that takes many values": {
			[]string{"user ann left", "user bo left", "user cy left", "user di left"},
			[]string{"4 user <*> left"},
		},
		"two outcomes stay apart": {
			[]string{"login succeeded for 1", "login succeeded for 2", "login failed for 3"},
			[]string{"2 login succeeded for <*>", "1 login failed for <*>"},
		},
		"a stack trace goes by its first line": {
			[]string{"panic: nil map\n\tmain.go:10", "panic: nil map\r\n\tother.go:99\n\tmore"},
			[]string{"2 panic: nil map"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, p := range Group(linesOf(c.messages...)) {
				got = append(got, fmt.Sprint(len(p.Lines), " ", p.Template))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEqualMessagesFromTwoPlacesStayApart(t *testing.T) {
	lines := linesOf("query", "query")
	lines[0].Fields, lines[1].Fields = telemetry.Labels{"caller": "a.go:1"}, telemetry.Labels{"caller": "a.go:2"}
	if got := len(Group(lines)); got != 2 {
		t.Errorf("got %d patterns, want 2", got)
	}
}

func TestStemIgnoresValues(t *testing.T) {
	a, b := Pattern{Template: "find station name: north"}, Pattern{Template: "find station name: south"}
	if a.Stem() != b.Stem() || a.Stem() != "find station name" {
		t.Errorf("stems are %q and %q", a.Stem(), b.Stem())
	}
}

func TestStemLooksPastTheHeaderOfAPlainLine(t *testing.T) {
	stem := func(header, message string) string { return Group(linesOf(header + message))[0].Stem() }
	for _, headers := range [][2]string{
		{"2026-03-02T09:00:00.123Z ERROR 7 --- [shop] [nio-8080-exec-1] c.shop.Cart      : ", "2026-03-02T09:00:01.123Z ERROR 7 --- [shop] [           main] c.shop.Cart      : "},
		{"09:00:00.123 [http-nio-8080-exec-1] ERROR c.shop.Cart - ", "09:00:01.123 [main] ERROR c.shop.Cart - "},
		{"ERROR shopping.cart: ", "ERROR shopping.cart: "},
		{"2026/03/02 09:00:00 [ERROR] ", "2026/03/02 09:00:01 [ERROR] "},
	} {
		first := stem(headers[0], "no price for: socks")
		if same := stem(headers[1], "no price for: hats"); same != first {
			t.Errorf("one statement has the stems %q and %q", first, same)
		}
		if other := stem(headers[0], "out of stock: socks"); other == first {
			t.Errorf("two statements share the stem %q", first)
		}
	}
}

func checkLiterals(t interface{ Fatalf(string, ...any) }, messages []string) {
	grouped := 0
	for _, p := range Group(linesOf(messages...)) {
		for _, line := range p.Lines {
			if grouped++; !strings.Contains(line.Message, p.Literal()) {
				t.Fatalf("%q lacks %q, the literal of %q", line.Message, p.Literal(), p.Template)
			}
		}
	}
	if grouped != len(messages) {
		t.Fatalf("%d of %d lines were grouped", grouped, len(messages))
	}
}

func TestEveryLineHoldsItsPatternsLiteral(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkLiterals(t, rapid.SliceOf(rapid.StringMatching(`([a-e1][ :,]{1,2}){0,30}`)).Draw(t, "messages"))
	})
}

func FuzzGroup(f *testing.F) {
	f.Add("GET /a/1 took 3ms|GET /a/2 took 40ms|오류 <*> …")
	f.Fuzz(func(t *testing.T, text string) { checkLiterals(t, strings.Split(text, "|")) })
}
