package readings

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/fusionsim/fusionsim/internal/contract"
	"github.com/fusionsim/fusionsim/internal/core/problem"
	"github.com/fusionsim/fusionsim/internal/core/receipt"
	"github.com/fusionsim/fusionsim/internal/infra/pace"
	"github.com/fusionsim/fusionsim/internal/lab/apiclient"
)

// Receipt fetches a reading's receipt. It waits some time for the reading to be confirmed.
func Receipt(ctx context.Context, api *apiclient.Client, id string, patience time.Duration) (*receipt.Receipt, error) {
	if id == "" {
		return nil, errors.New("the transaction's ID is empty")
	}
	const answerWithin = 30 * time.Second
	deadline := time.Now().Add(patience)
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(answerWithin))
	defer cancel()
	for {
		r := new(receipt.Receipt)
		_, err := api.Do(ctx, apiclient.Request{Method: http.MethodGet, Path: "/api/transactions/" + url.PathEscape(id) + "/receipt", Timeout: answerWithin / 3}, r)
		if err == nil {
			return r, nil
		}
		if problem.From(err).Reason != contract.RefusalNotConfirmed || time.Now().After(deadline) || !pace.Sleep(ctx, 250*time.Millisecond) {
			return nil, err
		}
	}
}
