package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/document"
	"github.com/parley/parley/internal/folder"
	"github.com/parley/parley/internal/folderindex"
)

func (d *doctor) knowledgeChecks() (checks []check) {
	for _, entry := range d.cfg.Knowledge() {
		checks = append(checks, check{"knowledge " + entry.Name, func(ctx context.Context) (string, error) { return d.checkKnowledge(ctx, entry) }})
	}
	return checks
}

func (d *doctor) checkKnowledge(ctx context.Context, entry config.Knowledge) (string, error) {
	// In the data folder, the PDF library's cache might come to belong to another user than the gateway's.
	cache, err := os.MkdirTemp("", "parley-doctor-")
	if err == nil {
		defer os.RemoveAll(cache)
	}
	source := folderindex.Source{Name: entry.Name, Dir: entry.Dir, DataDir: d.cfg.Storage().Dir, Withheld: entry.Withheld(d.cfg)}
	report, err := folderindex.Check(ctx, source, document.NewReader(cache))
	if err != nil {
		return "", withRemedy(err, "set dir to a folder of documents that the gateway may read")
	}
	summary := fmt.Sprintf("documents that can be read: %d", report.Readable)
	if report.Media > 0 {
		summary += fmt.Sprintf("; pictures and other media, which are not searched: %d", report.Media)
	}
	var warnings []string
	for _, problem := range report.Problems {
		warnings = append(warnings, fmt.Sprintf("%q: %s", folder.Display(problem.Path), problem.Reason))
	}
	if report.Unchecked > 0 {
		warnings = append(warnings, fmt.Sprintf("files that changed meanwhile, or that there was no time to check: %d; run this again once a gateway has indexed them",
			report.Unchecked))
	} else if report.Readable == 0 {
		warnings = append(warnings, "there is nothing to search; put documents in "+entry.Dir)
	}
	if !slices.ContainsFunc(d.cfg.Agents(), func(a config.Agent) bool { return slices.Contains(a.Knowledge, entry.Name) }) {
		warnings = append(warnings, fmt.Sprintf("no agent uses it; add knowledge = [%q] to one", entry.Name))
	}
	if warnings != nil {
		return "", warning(summary + "\n" + strings.Join(warnings, "\n"))
	}
	return summary, nil
}
