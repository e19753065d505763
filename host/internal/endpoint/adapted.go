package endpoint

import (
	"context"

	"github.com/promptcell/promptcell/host/internal/endpoint/profile"
	"github.com/promptcell/promptcell/host/internal/model"
)

// adapted fits a catalog's calls to a client. Lists are fitted a page at a time, as they are sent.
type adapted struct {
	Catalog
	profile profile.Profile
}

func (s *server) adapt(catalog Catalog) Catalog {
	if s.profile == profile.Any || catalog == nil {
		return catalog
	}
	return adapted{catalog, s.profile}
}

func (s *server) adaptPage(page []*model.Prompt) []*model.Prompt {
	entries := make([]*model.Prompt, len(page))
	for i, prompt := range page {
		entries[i] = s.profile.Entry(prompt)
	}
	return entries
}

func (a adapted) Render(ctx context.Context, request model.Request) (*model.Result, error) {
	if prompt := a.packed(ctx, request.Caller, request.Name); prompt != nil {
		request.Arguments = profile.Unpack(prompt, request.Arguments)
	}
	result, err := a.Catalog.Render(ctx, request)
	if err != nil {
		return nil, err
	}
	return a.profile.Result(result), nil
}

// Reject keeps packed values out of the record: one may hold a sensitive argument's.
func (a adapted) Reject(ctx context.Context, request model.Request, cause error) error {
	if a.profile == profile.Zed {
		request.Arguments = nil
	}
	return a.Catalog.Reject(ctx, request, cause)
}

func (a adapted) Complete(ctx context.Context, request model.CompletionRequest) (*model.Completion, error) {
	prompt := a.packed(ctx, request.Caller, request.Name)
	if prompt == nil {
		return a.Catalog.Complete(ctx, request)
	}
	request, repack := profile.UnpackCompletion(prompt, request)
	completion, err := a.Catalog.Complete(ctx, request)
	if err != nil {
		return nil, err
	}
	repacked := &model.Completion{Total: completion.Total}
	for _, value := range completion.Values {
		repacked.Values = append(repacked.Values, repack(value))
	}
	return repacked, nil
}

// packed returns the prompt if the client packs its arguments. Any failure is left for
// the call itself to meet and record.
func (a adapted) packed(ctx context.Context, caller model.Caller, name string) *model.Prompt {
	prompts, _ := a.List(ctx, caller)
	if i, found := search(prompts, name); found && a.profile.Packs(prompts[i]) {
		return prompts[i]
	}
	return nil
}
