package intake

import (
	"context"
	"errors"

	"github.com/fusionsim/fusionsim/internal/cache"
	"github.com/fusionsim/fusionsim/internal/fault"
	"github.com/fusionsim/fusionsim/internal/journal"
	"github.com/fusionsim/fusionsim/internal/origin"
	"github.com/fusionsim/fusionsim/internal/release"
	"github.com/fusionsim/fusionsim/internal/store"
	"github.com/fusionsim/fusionsim/internal/view"
)

// PutReleases replaces the releases. They belong to no terminal, so this pod's own active stores them.
func (s *Service) PutReleases(ctx context.Context, key string, list release.List) (Answer, error) {
	if err := list.Validate(); err != nil {
		return Answer{}, err
	}
	return s.releases(ctx, s.origin.Name, key, list)
}

func (s *Service) putReleasesHere(ctx context.Context, _ *origin.Term, list release.List, request journal.Request) (outcome, error) {
	data, err := view.Encode(list)
	if err != nil {
		return outcome{}, err
	}
	revision, err := s.origin.Store.PutReleases(ctx, data, request)
	if errors.Is(err, store.ErrKeyReused) {
		return outcome{}, fault.New(fault.Conflict, "idempotency_key_reused", "%v", err)
	} else if err != nil {
		return outcome{}, s.origin.Unavailable(err)
	}
	return outcome{data: list, version: journal.Ref{Origin: view.ReleasesOrigin, Position: revision}, topics: []cache.Topic{view.ReleasesTopic}}, nil
}
