package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/parley/parley/internal/document"
)

func fileChecks() []check { return []check{{"files", checkFileReader}} }

// checkFileReader has a page of HTML read. A PDF would cost seconds, or leave a cache that the gateway's own user may not own.
func checkFileReader(ctx context.Context) (string, error) {
	const page, remedy = "<h1>sound</h1>", "allow the gateway to start its own binary as a child process"
	place, err := document.NewReader("").Enter(ctx, "doctor")
	if err != nil {
		return "", err
	}
	defer place.Leave()
	file := document.File{Name: "check.html", Size: int64(len(page)), Data: strings.NewReader(page)}
	err = place.Read(ctx, file, document.DefaultLimits, func(reading document.Reading, content io.Reader) error {
		text, err := io.ReadAll(content)
		if err == nil && string(text) != "# sound" {
			return errors.New("the file reader could not read a sample: " + reading.Note)
		}
		return err
	})
	return "the file reader starts", withRemedy(err, remedy)
}
