package tempo

import (
	"context"
	"net/url"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"srelens/internal/source/remote"
	"srelens/internal/telemetry"
)

// tagValue is one value of an attribute, as text.
type tagValue struct{ Type, Value string }

// compile returns the query for f, and the schema that it was written for.
func (s *Source) compile(ctx context.Context, f telemetry.SpanFilter, w telemetry.Window) (string, schema, error) {
	if err := s.client.CheckWindow(w); err != nil {
		return f.Raw, schema{}, err
	}
	schema, err := s.schema.Get(ctx)
	if err != nil {
		return f.Raw, schema, err
	}
	query, err := compiler{schema, func(column string) ([]tagValue, error) { return s.tagValues(ctx, column, w) }}.spans(f)
	if err != nil {
		return f.Raw, schema, err
	}
	return query, schema, nil
}

// tags lists the resource and span attributes, each with its scope.
func (s *Source) tags(ctx context.Context, query string, w telemetry.Window) ([]string, error) {
	params := wholeSeconds(w)
	if query != "" && query != everySpan {
		params.Set("q", query)
	}
	var answer struct {
		Scopes []struct {
			Name string
			Tags []string
		}
	}
	err := s.client.Decode(ctx, remote.Request{Path: "api/v2/search/tags", Query: params}, &answer)
	var names []string
	for _, scope := range answer.Scopes {
		if scope.Name == "resource" || scope.Name == "span" {
			for _, tag := range scope.Tags {
				names = append(names, scope.Name+"."+tag)
			}
		}
	}
	return sortedSet(names), err
}

// tagValues lists a column's values in all spans. It asks for one more than may
// be listed, because Tempo does not mark a list that it cut.
func (s *Source) tagValues(ctx context.Context, column string, w telemetry.Window) ([]tagValue, error) {
	params := wholeSeconds(w)
	params.Set("limit", strconv.Itoa(telemetry.MaxListedValues+1))
	var answer struct{ TagValues []tagValue }
	path := "api/v2/search/tag/" + url.PathEscape(identifier(column)) + "/values"
	err := s.client.Decode(ctx, remote.Request{Path: path, Query: params}, &answer)
	return answer.TagValues, err
}

func (s *Source) Fields(ctx context.Context, sel telemetry.Selector, w telemetry.Window) (telemetry.Result[[]string], error) {
	// A listing ignores a filter that it cannot use, and the scope's "or" is one.
	sel.Scope = nil
	query, schema, err := s.compile(ctx, telemetry.SpanFilter{Selector: sel}, w)
	result := telemetry.Result[[]string]{Meta: s.meta(query, w)}
	if err != nil || w.Empty() {
		return result, err
	}
	attributes, err := s.tags(ctx, query, w)
	if err != nil || len(attributes) == 0 {
		return result, err
	}
	names := []string{telemetry.FieldService, telemetry.FieldOperation, telemetry.FieldStatus, telemetry.FieldKind}
	for _, attribute := range attributes {
		names = append(names, unscoped(attribute))
	}
	for key, columns := range schema.ScopeLabels {
		if slices.ContainsFunc(columns, func(c string) bool { return slices.Contains(attributes, c) }) {
			names = append(names, key)
		}
	}
	result.Data = sortedSet(names)
	return result, nil
}

// Values counts by the field when there is a filter, since Tempo's listing
// answers a filter that it cannot use with every value.
func (s *Source) Values(ctx context.Context, field string, sel telemetry.Selector, w telemetry.Window) (telemetry.Result[[]string], error) {
	f := telemetry.SpanFilter{Selector: sel}
	query, schema, err := s.compile(ctx, f, w)
	if err != nil || w.Empty() {
		return telemetry.Result[[]string]{Meta: s.meta(query, w)}, err
	}
	if query == everySpan && enums[field] == nil {
		return s.listValues(ctx, schema, field, w)
	}
	counts, err := s.CountSpans(ctx, f, telemetry.Grouping{Window: w, By: []string{field}})
	if kind := telemetry.KindOf(err); kind == telemetry.Unsupported || kind == telemetry.TooLarge {
		result, listErr := s.listValues(ctx, schema, field, w)
		markPartial(&result.Meta, "these are the values in all spans, since the filter could not be applied: "+err.Error())
		return result, listErr
	}
	result := telemetry.Result[[]string]{Meta: counts.Meta}
	for _, series := range counts.Data {
		if value := series.Labels[field]; value != "" {
			result.Data = append(result.Data, value)
		}
	}
	result.Data = sortedSet(result.Data)
	return result, err
}

func (s *Source) listValues(ctx context.Context, schema schema, field string, w telemetry.Window) (telemetry.Result[[]string], error) {
	result := telemetry.Result[[]string]{Meta: s.meta(everySpan, w)}
	columns := schema.columns(field)
	found := make([][]string, len(columns))
	var group errgroup.Group
	for i, column := range columns {
		group.Go(func() error {
			values, err := s.tagValues(ctx, column, w)
			for _, v := range values {
				if value := schema.read(field, telemetry.Labels{column: v.Value}); value != "" {
					found[i] = append(found[i], value)
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return result, err
	}
	result.Data = result.Listing(slices.Concat(found...))
	return result, nil
}
