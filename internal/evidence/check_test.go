package evidence

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"srelens/internal/telemetry"
)

func TestCheckNamesEachClaimAndItsReason(t *testing.T) {
	held := []Evidence{{ID: "E1", Summary: "api: errors rose from 2% to 42%."}, {ID: "E2", Summary: `db: it logged "GET http://db.test/ping failed" 7 times, code E11000.`},
		{ID: "E3", Summary: "A release at 09:47.", Meta: telemetry.Meta{Query: `rate(requests_total{code="503"}[5m])`}},
		{ID: "E4", Summary: "node_load15 peaked with a restart at 09:54."},
	}
	for answer, want := range map[string][]Unsupported{
		"api fails 42% [E1], 21 times its norm and over your 30%.": nil,
		`It logged "GET http://db.test/ping failed" [E2].`:         nil,
		"Yes, 95% [E1].":                                             {{"95%", "this figure is not in E1"}},
		"Yes, as you say, 95% [E1].":                                 {{"95%", "this figure is not in E1"}},
		"Yes, it was over 95% [E1].":                                 {{"95%", "this figure is not in E1"}},
		`Yes, db logged "disk full" [E2].`:                           {{"disk full", "this text is not in E2"}},
		"It stayed below 95% in the last 2 hours [E1].":              nil,
		"No, it did not reach 95% [E1].":                             nil,
		"Yes, it is above 30% [E1].":                                 nil,
		"You are welcome! Let me know if it comes back.":             nil,
		"Thanks. It is the network.":                                 {{"It is the network.", "the answer cites no evidence, so it is not a finding"}},
		"The restart came 7 minutes after the release [E3, E4].":     nil,
		"The restart came 12 minutes after the release [E3, E4].":    {{"12 minutes", "this figure is not in E3, E4"}},
		"Its 503 responses, as a 5-minute rate, rose at 09:47 [E3].": nil,
		"It failed 5% of requests [E3].":                             {{"5%", "this figure is not in E3"}},
		"The 15-minute load peaked at 09:54 [E4].":                   nil,
		"It fails 42% [E1]. To confirm, run `top -n 3`.":             nil,
		"It fails 42% [E1]. Raise the pool to 20.":                   nil,
		"It fails 42% [E1]. Raise the pool, which is 99% full.":      {{"99%", "this figure is not in E1"}},
		"E2 shows the code E11000.":                                  nil,
		"It fails 42%, as E1 and E8 show.":                           {{"E8", "there is no such evidence in this conversation"}},
		"It fails 42% [E2].":                                         {{"42%", "this figure is not in E2"}},
		"It had 9 restarts. See [E1] and [E7]":                       {{"E7", "there is no such evidence in this conversation"}, {"9 restarts", "this figure is not in E1"}},
		"db is failing [E1].":                                        {{"db", "this service is not in E1"}},
		"See https://made.test/up [E1].":                             {{"https[://]made.test/up", "this address is not in E1"}},
		"It is the network. Trust me.":                               {{"It is the network.", "the answer cites no evidence, so it is not a finding"}},
	} {
		if _, got := Check(answer, held, Given{Asked: `is it over 30%? Did it reach 95% in the last 2 hours, or log "disk full"?`}); !cmp.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", answer, got, want)
		}
	}
}

func TestAFigureIsJudgedByHowItIsWorded(t *testing.T) {
	held := []Evidence{{ID: "E1", Summary: "api: latency rose from 120 ms to 900 ms at 09:50, and 1992 of 8000 calls failed."}}
	for answer, flagged := range map[string]bool{
		"api slowed by 780 ms [E1].":                         false,
		"api slowed to 780 ms [E1].":                         true,
		"api is 7.5x slower, and 1 in 4 calls fails [E1].":   false,
		"api is 9.5x slower [E1].":                           true,
		"1.992 der Aufrufe schlugen fehl [E1].":              false,
		"It began at 09:50 (18:50 in Seoul) [E1].":           false,
		"It began at 18:50 [E1].":                            true,
		"api is slow [E1]. Give it a 350 ms timeout.":        false,
		"api is slow [E1]. It took 350 ms.":                  true,
		"api is slow [E1]. I did not look at `payments-db`.": false,
		"api waits for `payments-db` [E1].":                  true,
		"api is slow [E1]. Roll back to 1.2.3.":              true,
	} {
		if _, got := Check(answer, held, Given{}); (len(got) > 0) != flagged {
			t.Errorf("%s: got %v", answer, got)
		}
	}
}

func TestWithoutLinksKeepsTheWords(t *testing.T) {
	got := WithoutLinks("See [the panel](http://a.test/(x)) ![chart](//a.test/c.png) [E1](http://a.test), [E2]: www.a.test")
	if want := "See the panel chart [E1], [E2]: www[.]a.test"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestWithoutLinksLeavesNothingToClickOrLoad(t *testing.T) {
	markdown := goldmark.New(goldmark.WithExtensions(extension.Linkify))
	piece := rapid.SampledFrom([]string{
		"[", "]", "(", ")", "!", "[a]", "[a]: ", "[E1]", "[]()", "(//a.test)", "<", ">", "\n", "\n\n", "- ", " ", "_", "\\", ":",
		"http", "://", "a.test/x", "https://a.test", "www.a.test", "<app:a>",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := WithoutLinks(strings.Join(rapid.SliceOfN(piece, 1, 12).Draw(t, "pieces"), ""))
		var page bytes.Buffer
		if err := markdown.Convert([]byte(text), &page); err != nil || strings.Contains(page.String(), "<a ") || strings.Contains(page.String(), "<img") {
			t.Fatalf("%q became %s (%v)", text, &page, err)
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add("api rose 1,2k% to 4만 8천 [E1-E3] at 9時5分 \"a…b\" `deadbeef00`\n```\nx")
	f.Fuzz(func(t *testing.T, text string) {
		_, faults := Check(text, []Evidence{{ID: "E1", Summary: text, Table: &Table{Rows: [][]string{{text}, {}}}}}, Given{Asked: text})
		for _, fault := range faults {
			if fault.Reason == "" {
				t.Errorf("no reason for %q", fault.Claim)
			}
		}
	})
}
