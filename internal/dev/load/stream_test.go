//go:build load && linux

package load_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// run is what one client saw of a run.
type run struct {
	question string
	first    time.Duration // from the request to the first event
	ids      []int
	events   []gjson.Result
	err      error
}

// marked is a question whose tool call and answer both repeat its number.
func marked(n int) string {
	query := fmt.Sprintf(`label_replace(vector(1), "chat", "mark_%d", "", "")`, n)
	return "call query_metrics " + toJSON(object{"query": query})
}

// The underscore keeps a random id from spelling a mark.
var mark = regexp.MustCompile(`mark_\d+`)

func (c caller) ask(question string) run {
	r := c.stream("/chat", toJSON(object{"question": question}))
	r.question = question
	return r
}

func (c caller) stream(path, body string) run {
	began := time.Now()
	res, err := c.send(c.api+path, body)
	if err != nil {
		return run{err: err}
	}
	defer res.Body.Close()
	return readRun(res, began)
}

func readRun(res *http.Response, began time.Time) (r run) {
	if res.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(res.Body) // the status says enough
		return run{err: fmt.Errorf("%s: %s", res.Status, text)}
	}
	lines := bufio.NewScanner(res.Body)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		switch field, value, _ := strings.Cut(lines.Text(), ": "); field {
		case "id":
			id, _ := strconv.Atoi(value) // check refuses 0
			r.ids = append(r.ids, id)
		case "data":
			if r.events = append(r.events, gjson.Parse(value)); r.first == 0 {
				r.first = time.Since(began)
			}
		}
	}
	r.err = lines.Err()
	return r
}

// field returns the value at a path in the first event that has it.
func (r run) field(path string) gjson.Result {
	for _, event := range r.events {
		if value := event.Get(path); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// check demands a whole stream that ends in an answer, and holds nothing of another run.
func (r run) check() error {
	if r.err != nil {
		return r.err
	}
	own, text := mark.FindString(r.question), ""
	for i, event := range r.events {
		if r.ids[i] != i+1 {
			return fmt.Errorf("the events have the ids %v", r.ids)
		}
		for _, found := range mark.FindAllString(event.Raw, -1) {
			if found != own {
				return fmt.Errorf("the stream of %s has an event of %s: %s", own, found, event.Raw)
			}
		}
		text += event.Get("text").Str
	}
	switch result := r.field("result"); {
	case r.field("run.question").Str != r.question:
		return fmt.Errorf("asked %q, and the run is %s", r.question, r.field("run"))
	case r.field("tool.result.status").Str != "ok" && r.field("tool.result.status").Str != "truncated":
		return fmt.Errorf("the tool's result is %.300s", r.field("tool.result").Raw)
	case result.Get("stop_reason").Str != "answered" || !strings.Contains(text, own) || !strings.Contains(result.Get("answer").Str, own):
		return fmt.Errorf("the stream of %s says %q and ends with %.300s", own, text, result.Raw)
	}
	return nil
}

// checkStored also demands that the run had storage throughout.
func (r run) checkStored() error {
	if r.field("degraded").Bool() {
		return errors.New("the run went without storage")
	}
	return r.check()
}

func (r *rig) answered(got run) run {
	r.t.Helper()
	if err := got.check(); err != nil {
		r.t.Fatal(err)
	}
	return got
}

// storedTurn is the first turn of the run's conversation.
func (c caller) storedTurn(of run) gjson.Result {
	c.t.Helper()
	return c.get("/conversations/" + of.field("run.conversation_id").Str).Get("turns.0")
}

func (c caller) awaitStored(of run) {
	c.t.Helper()
	c.await("the turn to be stored", func() bool {
		return c.storedTurn(of).Get("result.answer").Str == of.field("result.answer").Str
	})
}
