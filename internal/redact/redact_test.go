package redact_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/parley/parley/internal/redact"
)

var (
	secrets  = []string{"correct-horse-42", "horse-42!battery", `pa"ss<wörd>1`, "ollama"}
	redactor = redact.New(secrets)
	// Built here, so that no scanner takes this file for a leak.
	filler = strings.Repeat("A1b2", 10)
)

func TestWhatIsMasked(t *testing.T) {
	const begin, end = "-----BEGIN RSA " + "PRIVATE KEY-----\n", "-----END RSA PRIVATE KEY-----"
	for text, want := range map[string]string{
		"key=correct-horse-42.":                        "key=[redacted].",
		"xcorrect-horse-42!batteryx":                   "x[redacted]x",
		`{"p":"pa\"ss\u003cwörd\u003e1"}`:              `{"p":"[redacted]"}`,
		"?p=pa%22ss%3Cw%C3%B6rd%3E1&q":                 "?p=[redacted]&q",
		"use sk-ant-" + filler + ", please":            "use [redacted], please",
		`a\nghp_` + filler:                             `a\n[redacted]`,
		"AKIA" + strings.Repeat("Q7", 8) + " is it":    "[redacted] is it",
		"eyJhbGci" + filler + ".e30." + filler + " ok": "[redacted] ok",
		"Authorization: Bearer " + filler + "\n":       "Authorization: Bearer [redacted]\n",
		begin + filler + "\n" + filler + "\n" + end:    begin + "[redacted]" + end,
	} {
		if got := redactor.String(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{"run ollama serve", "task-" + filler, "sk-learn", "ASIA is large", "Bearer of news", "correct-horse-4"} {
		if got := redactor.String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestAPlaceholderStaysAsWritten(t *testing.T) {
	for _, text := range []string{
		`curl -H "Authorization: Bearer YOUR_ACCESS_TOKEN_GOES_HERE"`, "sk-your-openai-api-key-goes-here", "Bearer GITHUB_PERSONAL_ACCESS_TOKEN.",
		"sk-ant-api03-" + strings.Repeat("x", 40), "ghp_" + strings.Repeat("X", 36), "xoxb-your-bot-token-here\n", "AKIA" + "IOSFODNN7EXAMPLE",
		"Bearer ACCESS_TOKEN_FROM_STEP_1", "whsec_yourWebhookSigningSecret", "Bearer replace-with-a-real-access-token",
	} {
		if got := redactor.String(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, key := range []string{"sk-acme_prod_48151623421234_key", "sk-your-" + filler, "sk-" + filler + "-example", "sk-" + strings.Repeat("your-", 14) + filler, "AKIA" + "QWERTZUIOPASDFGH"} {
		if got := redactor.String(key); got != redact.Mask {
			t.Errorf("%q became %q", key, got)
		}
	}
}

func TestASecretThatRunsOverALineIsMaskedInADocument(t *testing.T) {
	for _, text := range []string{"a correct-\nhorse-42 b", "a cor-\r\n rect-horse-4\n2 b", "a correct-horse-42 b"} {
		if got := redactor.Wrapped(text); got != "a [redacted] b" {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestOnlyAPossibleStartIsHeldBack(t *testing.T) {
	stream := redactor.Stream()
	for _, step := range [][2]string{{"It is ", "It is "}, {"quite cor", "quite "}, {"rect", ""}, {", yes", "correct, yes"}, {" sk-", " "}} {
		if got := string(stream.Next([]byte(step[0]))); got != step[1] {
			t.Fatalf("%q let %q through, want %q", step[0], got, step[1])
		}
	}
	if rest := string(stream.Flush()); rest != "sk-" {
		t.Errorf("the flush gave %q", rest)
	}
}

func TestSplittingChangesNothing(t *testing.T) {
	fragments := append([]string{" ", "\n", "é", "sk-", "Bearer ", "correct-", "horse-42", "!battery", filler, filler[:9], "your-key-goes-here-"}, secrets...)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(fragments)).Draw(t, "fragments"), "")
		stream := redactor.Stream()
		var got []byte
		for rest := text; rest != ""; {
			n := min(rapid.IntRange(1, 12).Draw(t, "size"), len(rest))
			got, rest = append(got, stream.Next([]byte(rest[:n]))...), rest[n:]
		}
		if got, want := string(append(got, stream.Flush()...)), redactor.String(text); got != want {
			t.Fatalf("%q in pieces is %q, and whole %q", text, got, want)
		}
		for _, secret := range secrets[:3] {
			if bytes.Contains(got, []byte(secret)) {
				t.Fatalf("%q is in %q", secret, got)
			}
		}
	})
}

func TestALogIsMasked(t *testing.T) {
	var log bytes.Buffer
	slog.New(slog.NewTextHandler(redactor.Writer(&log), nil)).Info("failed", "error", "bad "+secrets[2])
	if !strings.Contains(log.String(), `error="bad [redacted]"`) {
		t.Error(log.String())
	}
}

var tokens = bytes.SplitAfter([]byte("The gateway says so c, as A should s"), []byte(" "))

func TestATokenAllocatesNothing(t *testing.T) {
	stream := redactor.Stream()
	if n := testing.AllocsPerRun(100, func() {
		for _, token := range tokens {
			stream.Next(token)
		}
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkToken(b *testing.B) {
	stream := redactor.Stream()
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		stream.Next(tokens[i%len(tokens)])
	}
}
