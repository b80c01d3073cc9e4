package exchange

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/parley/parley/agent/provider"
)

func TestClassification(t *testing.T) {
	const late = 0
	for _, c := range []struct {
		status    int
		body      string
		kind      provider.ErrorKind
		transient bool
		window    int
	}{
		{400, `{"error":{"code":"context_length_exceeded","message":"Too long."}}`, provider.ContextOverflow, false, 0},
		{400, `{"error":{"code":400,"type":"exceed_context_size_error","n_prompt_tokens":900,"n_ctx":512}}`, provider.ContextOverflow, false, 512},
		{400, `{"object":"error","message":"This model's maximum context length is 4096 tokens. However"}`, provider.ContextOverflow, false, 4096},
		{400, `{"error":{"code":400,"message":"This endpoint's maximum context length is 8000 tokens."}}`, provider.ContextOverflow, false, 8000},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"prompt is too long"}}}`, provider.ContextOverflow, false, 0},
		{400, `{"type":"error","error":{"message":"prompt is too long: 200251 tokens > 200000 maximum"}}`, provider.ContextOverflow, false, 200000},
		{400, `{"error":{"message":"input length and max_tokens exceed context limit: 9000 + 2000 > 10000"}}`, provider.ContextOverflow, false, 10000},
		{400, `[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]`, provider.ContextOverflow, false, 8},
		{429, `{"error":{"message":"Request too large for m on tokens per min (TPM): Limit 30000, Requested 31538."}}`, provider.ContextOverflow, false, 30000},
		{413, `{"error":{"message":"Request too large on tokens per minute (TPM): Limit 6000, Requested 7533, see https://x.example/billing"}}`, provider.ContextOverflow, false, 6000},
		{429, `{"error":{"message":"Rate limit reached for m on tokens per min (TPM): Limit 30000, Used 29000, Requested 2000."}}`, provider.RateLimited, true, 0},
		{404, `{"error":"model 'x' not found"}`, provider.ModelNotFound, false, 0},
		{404, `{"error":{"type":"not_found_error","message":"model: x"}}`, provider.ModelNotFound, false, 0},
		{400, `{"error":{"message":"x is not a valid model ID"}}`, provider.ModelNotFound, false, 0},
		{404, `404 page not found`, provider.APIError, false, 0},
		{429, `{"error":{"code":"insufficient_quota"}}`, provider.APIError, false, 0},
		{429, ``, provider.RateLimited, true, 0},
		{402, `{"error":{"code":402}}`, provider.APIError, false, 0},
		{413, `{"error":{"type":"request_too_large"}}`, provider.APIError, false, 0},
		{502, `<html>Bad gateway</html>`, provider.APIError, true, 0},
		{503, `{"error":"server busy"}`, provider.APIError, true, 0},
		{504, ``, provider.Timeout, true, 0},
		{529, `{"error":{"type":"overloaded_error"}}`, provider.APIError, true, 0},
		{late, `{"code":429,"message":"busy"}`, provider.RateLimited, true, 0},
		{late, `{"code":402,"message":"no credit"}`, provider.APIError, false, 0},
		{late, `{"error":{"type":"invalid_request_error"}}`, provider.APIError, false, 0},
		{late, `"the runner died"`, provider.APIError, true, 0},
		{late, `{"message":"maximum context length is 99 tokens"}`, provider.ContextOverflow, false, 99},
	} {
		got := StreamError([]byte(c.body))
		if c.status != late {
			got = responseError(&http.Response{StatusCode: c.status}, []byte(c.body))
		}
		if got.Kind != c.kind || got.Transient != c.transient || got.Window != c.window || got.Status != c.status || got.Detail == "" {
			t.Errorf("%d %s: got %#v", c.status, c.body, got)
		}
	}
}

func TestWhatAServerQuotesIsNotItsOwnWord(t *testing.T) {
	const quoted = "does not support tools; prompt is too long: 9 tokens > 8; temperature"
	for _, start := range []string{
		`error parsing tool call: raw='`, `Failed to parse input at pos 12: `, `[{'msg': 'Field required', 'input': '`, `{"failed_generation":"`,
	} {
		got := errorBody{message: start + quoted}.classify(http.StatusInternalServerError)
		if got.Kind != provider.APIError || got.Remedies != 0 || !got.Refused || strings.Contains(got.Detail, "tools") {
			t.Errorf("%s: got %#v", start, got)
		}
	}
}

func TestALinkToBillingIsNoFaultOfTheAccount(t *testing.T) {
	for message, want := range map[string]bool{"Too big. See https://x.example/settings/billing": true, "Check your plan and billing details": false} {
		if got := (errorBody{message: message}).classify(http.StatusRequestEntityTooLarge); got.Refused != want {
			t.Errorf("%s: got %#v", message, got)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for value, want := range map[string]time.Duration{
			"2": 2 * time.Second, "0.5": 500 * time.Millisecond, "1e99": maxRetryAfter, "-1": 0, "NaN": 0, "soon": 0,
			time.Now().Add(time.Minute).UTC().Format(http.TimeFormat): time.Minute,
		} {
			if got := retryAfter(http.Header{"Retry-After": {value}}); got != want {
				t.Errorf("%q: got %v, want %v", value, got, want)
			}
		}
		if got := retryAfter(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"250"}}); got != 250*time.Millisecond {
			t.Errorf("milliseconds: got %v", got)
		}
	})
}

func TestDetailIsShortAndHoldsNoKey(t *testing.T) {
	const key = "sk-0123456789/abcdefghij"
	for text, want := range map[string]string{
		"bad\r\n\x1bkey s" + key + ".": "bad key s[key].",
		"cut " + key[:12] + "...":      "cut [key]...",
		"sk-0123456789%2Fabcdefghij":   "[key]%2F[key]",
	} {
		if got := safeDetail(text, key); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if got := safeDetail("key abc", "abc"); got != "key [key]" {
		t.Errorf("short key: got %q", got)
	}
	for padding := maxDetailBytes - len(key); padding <= maxDetailBytes; padding++ {
		got := safeDetail(strings.Repeat("x", padding)+key+strings.Repeat("é", 1000), key)
		if strings.Contains(got, "sk") || len(got) > maxDetailBytes+10 || !utf8.ValidString(got) {
			t.Errorf("got %q", got)
		}
	}
}
