package tool

import "context"

type progressKey struct{}

// WithProgress returns a context in which tell hears what slow tools have found so
// far. It may be called concurrently. The text is for people, and is not masked.
func WithProgress(ctx context.Context, tell func(text string)) context.Context {
	return context.WithValue(ctx, progressKey{}, tell)
}

// Progress tells the person who waits for a call what it has found so far.
func Progress(ctx context.Context, text string) {
	if tell, ok := ctx.Value(progressKey{}).(func(string)); ok {
		tell(text)
	}
}
