package mcp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"srelens/internal/assistant/tool"
	"srelens/internal/evidence"
	"srelens/internal/telemetry"
)

// readResult turns a server's answer to a call into unnumbered evidence.
func readResult(answer *sdk.CallToolResult, gateway, call string, mask func(string) string) (tool.Result, error) {
	if whole := answer.Meta[resultKey]; whole != nil {
		result, err := readOwnResult(whole, gateway)
		result.Guidance, _ = answer.Meta[guidanceKey].(string)
		return result, err
	}
	texts, skipped := textsOf(answer)
	if mask != nil {
		for i := range texts {
			texts[i] = mask(texts[i])
		}
	}
	if answer.IsError { // the protocol has no kinds; the model reads the reason and decides
		return tool.Result{}, telemetry.Errorf(telemetry.Invalid, "gateway %s: %.2000s", gateway, strings.Join(texts, "\n"))
	}
	table := &evidence.Table{}
	for _, text := range texts {
		for _, row := range rowsOf(text) {
			table.Rows = append(table.Rows, []string{row})
		}
	}
	e := evidence.Evidence{Meta: telemetry.Meta{Datasource: gateway, Query: call}}
	if skipped > 0 {
		e.Warnings = []string{fmt.Sprintf("parts of the answer that are not text were left out: %d", skipped)}
	}
	status := tool.Empty
	e.Summary = fmt.Sprintf("Gateway %s answered with no text.", gateway)
	if len(table.Rows) > 0 {
		status, e.Table = tool.OK, table
		e.Summary = fmt.Sprintf("The answer of gateway %s.", gateway)
	}
	return tool.Result{Status: status, Evidence: []evidence.Evidence{e}}, nil
}

func textsOf(answer *sdk.CallToolResult) (texts []string, skipped int) {
	for _, content := range answer.Content {
		if c, ok := content.(*sdk.TextContent); ok {
			texts = append(texts, c.Text)
		} else if c, ok := content.(*sdk.EmbeddedResource); ok && c.Resource != nil && c.Resource.Text != "" {
			texts = append(texts, c.Resource.Text)
		} else {
			skipped++
		}
	}
	if answer.StructuredContent != nil {
		data, _ := json.Marshal(answer.StructuredContent) // it was decoded from JSON
		if !repeats(texts, data) {
			texts = append(texts, string(data))
		}
	}
	return texts, skipped
}

// repeats reports whether the texts hold all of the structured content, as the
// protocol advises. Many servers send only a sentence about it instead.
func repeats(texts []string, structured []byte) bool {
	var whole any
	_ = json.Unmarshal(structured, &whole) // it was just encoded
	says := func(text string, value any) bool {
		var decoded any
		return value == any(text) || (json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, value))
	}
	// The Python SDK wraps what is not an object, and sends a list as one text for each item.
	inner := whole
	if fields, _ := whole.(map[string]any); len(fields) == 1 && fields["result"] != nil {
		inner = fields["result"]
	}
	items, _ := inner.([]any)
	return slices.ContainsFunc(texts, func(text string) bool { return says(text, whole) || says(text, inner) }) ||
		(len(items) > 0 && slices.EqualFunc(texts, items, says))
}

// rowsOf divides text into rows that a size limit can drop whole. Most servers
// answer with one long line of JSON, which is divided at its members.
func rowsOf(text string) []string {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) == nil {
		return jsonRows("", compact.Bytes(), 0)
	}
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\r' })
}

func jsonRows(name string, value json.RawMessage, depth int) []string {
	const rowBytes, maxDepth = 400, 5
	if len(value) <= rowBytes || depth == maxDepth || (value[0] != '{' && value[0] != '[') {
		if name == "" {
			return []string{string(value)}
		}
		return []string{strings.TrimPrefix(name, ".") + ": " + string(value)}
	}
	var rows []string
	members := json.NewDecoder(bytes.NewReader(value))
	_, _ = members.Token() // value is valid JSON, so nothing here can fail
	for i := 0; members.More(); i++ {
		step := fmt.Sprintf("[%d]", i)
		if value[0] == '{' {
			key, _ := members.Token()
			step = fmt.Sprintf(".%.80s", key)
		}
		var member json.RawMessage
		_ = members.Decode(&member)
		rows = append(rows, jsonRows(name+step, member, depth+1)...)
	}
	return rows
}

// readOwnResult takes the result of another SRELens in place of its text, so
// that its evidence gets our ids. Any server can claim to be one, so it is checked.
func readOwnResult(whole any, gateway string) (tool.Result, error) {
	data, _ := json.Marshal(whole) // it was decoded from JSON
	var result tool.Result
	err := json.Unmarshal(data, &result)
	if known := result.Status.Failed() || slices.Contains([]tool.Status{tool.OK, tool.Empty, tool.Truncated}, result.Status); err != nil || !known {
		return tool.Result{}, telemetry.Errorf(telemetry.Unavailable, "gateway %s sent a result that cannot be read", gateway)
	}
	for i := range result.Evidence {
		e := &result.Evidence[i]
		e.ID, e.Datasource = "", strings.TrimSuffix(gateway+"/"+e.Datasource, "/")
		if !strings.HasPrefix(e.Link, "https://") && !strings.HasPrefix(e.Link, "http://") {
			e.Link = ""
		}
	}
	for i := range result.Findings {
		f := &result.Findings[i]
		f.Evidence = slices.DeleteFunc(f.Evidence, func(n int) bool { return n < 0 || n >= len(result.Evidence) })
	}
	return result, nil
}
