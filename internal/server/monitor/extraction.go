package monitor

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/skein/skein/internal/base/llm"
	"github.com/skein/skein/internal/followers/extract"
)

var (
	extractionUp        = describe("extraction_up", "0 if the model's server failed at the latest request.")
	extractionBudget    = describe("extraction_daily_tokens", "The budget of one day in UTC.")
	extractionSpent     = describe("extraction_tokens_today", "Tokens that all processes have spent of it.")
	extractionTokens    = describe("extraction_tokens_total", "Tokens that the model has read and written.", "direction")
	extractionRequests  = describe("extraction_requests_total", "Requests that the model's server has answered.")
	extractionFailures  = describe("extraction_failures_total", "Requests that set their messages aside.", "cause")
	extractionProposals = describe("extraction_proposals_total", "Proposals, as kept or by the cause for dropping them.", "outcome")
)

// collectExtraction reports the store's ledger, which covers all processes.
func (c *storeCollector) collectExtraction(out chan<- prometheus.Metric) error {
	if !c.Extraction.IsOn() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	ledger, err := extract.ReadLedger(ctx, c.Store.System(), time.Now())
	if err != nil {
		return err
	}
	report := func(kind prometheus.ValueType, desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, kind, float64(value), labels...)
	}
	up := 1
	if ledger.Failing {
		up = 0
	}
	report(prometheus.GaugeValue, extractionUp, up)
	report(prometheus.GaugeValue, extractionBudget, c.Extraction.WithDefaults().DailyTokens)
	report(prometheus.GaugeValue, extractionSpent, ledger.Spent)

	total := ledger.Total
	report(prometheus.CounterValue, extractionTokens, total.Tokens.Input, "input")
	report(prometheus.CounterValue, extractionTokens, total.Tokens.Output, "output")
	report(prometheus.CounterValue, extractionRequests, total.Requests)
	report(prometheus.CounterValue, extractionProposals, total.Kept, "kept")
	for _, cause := range extract.DropCauses {
		report(prometheus.CounterValue, extractionProposals, total.Dropped[cause], string(cause))
	}
	for _, cause := range []llm.Cause{llm.Refused, llm.CutOff, llm.BadJSON, llm.Rejected, llm.Unanswered} {
		report(prometheus.CounterValue, extractionFailures, total.Failed[cause], string(cause))
	}
	return nil
}
