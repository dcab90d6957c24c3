package api

import (
	"context"
	"net/http"

	"github.com/skein/skein/internal/domain/gate"
	"github.com/skein/skein/internal/govern/forget"
	"github.com/skein/skein/internal/govern/review"
	"github.com/skein/skein/internal/service"
)

type forgetRequest struct {
	forget.Target
	AllCollections bool `json:"all_collections,omitempty" doc:"For a person: in every collection that the key administers."`
	service.Consent
}

type rollbackRequest struct {
	forget.Undo
	Since *date `json:"since,omitempty" doc:"Needed with a key or a source."`
	service.Consent
}

func (s *server) addGovernance() {
	route(s, get("/v1/review", "list-held", "List the messages and memories that are held (role admin)"),
		func(ctx context.Context, session *service.Session, in *listInput) (*service.ReviewList, error) {
			return session.Review(ctx, in.request())
		})
	route(s, get("/v1/review/{id}", "get-held", "Get the whole of a message that is held (role admin)"),
		func(ctx context.Context, session *service.Session, in *messageInput) (*service.Message, error) {
			return session.Held(ctx, in.Collection, in.ID)
		})
	route(s, post("/v1/review/hold", "hold", "Hold messages, memories or a sender (role admin)", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *scoped[service.HoldRequest]) (review.Decision, error) {
			return session.Hold(ctx, in.Collection, in.Body)
		})
	route(s, post("/v1/review/release", "release", "Release what is held, singly or in bulk (role admin)", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *scoped[service.ReleaseRequest]) (review.Decision, error) {
			return session.Release(ctx, in.Collection, in.Body)
		})
	route(s, post("/v1/forget", "forget", "Forget something for good (role admin)", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *scoped[forgetRequest]) (service.Reports, error) {
			return session.Forget(ctx, in.Collection, in.Body.Target, in.Body.AllCollections, in.Body.Consent)
		})
	route(s, post("/v1/rollback", "rollback", "Undo a run, or a key's or a source's writes since a time (role admin)", http.StatusOK),
		func(ctx context.Context, session *service.Session, in *zoned[rollbackRequest]) (service.Reports, error) {
			since, err := in.start("body.since", in.Body.Since)
			if err != nil {
				return service.Reports{}, err
			}
			undo := in.Body.Undo
			undo.Since = since
			return session.Rollback(ctx, in.Collection, undo, in.Body.Consent)
		})
	route(s, get("/v1/policy", "get-policy", "Get the own addresses, the write gate's policy and the retention (role admin)"),
		func(ctx context.Context, session *service.Session, in *Scope) (*gate.Policy, error) {
			return session.Policy(ctx, in.Collection)
		})
	route(s, operation(http.MethodPut, "/v1/policy", "set-policy", "Replace the policy (role admin)"),
		func(ctx context.Context, session *service.Session, in *scoped[gate.Policy]) (*gate.Policy, error) {
			return session.EditPolicy(ctx, in.Collection, service.ReplacePolicy(in.Body))
		})
}
