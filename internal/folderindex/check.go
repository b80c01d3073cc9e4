package folderindex

import (
	"context"
	"database/sql"
	"net/url"
	"slices"
	"strings"

	"github.com/parley/parley/internal/document"
	"github.com/parley/parley/internal/folder"
)

// Report is what Check found in a folder.
type Report struct {
	// Readable counts the files that have text, and Unchecked those for which there was no time. Media is as in folder.Listing.
	Readable, Unchecked, Media int
	// Problems are in the order of their paths.
	Problems []folder.Problem
}

// Check tries each file of a folder until ctx ends. It takes what it can from the index, if there is one, and changes nothing there.
func Check(ctx context.Context, source Source, documents *document.Reader) (Report, error) {
	dir, err := folder.Open(source.Dir)
	if err != nil {
		return Report{}, err
	}
	defer dir.Close()
	listing, err := dir.List(ctx, source.Withheld)
	if err != nil {
		return Report{}, err
	}
	report := Report{Media: listing.Media, Problems: listing.LeftOut}
	records := peek(ctx, source.file())
	var quick, slow []folder.File
	for _, file := range listing.Files {
		switch known := records[file.Path]; {
		case known.stamp == file.Stamp:
			report.add(file.Path, known.bytes, known.problem)
		case file.IsQuick():
			quick = append(quick, file)
		default:
			slow = append(slow, file)
		}
	}
	for _, file := range slices.Concat(quick, slow) {
		if ctx.Err() != nil {
			report.Unchecked++
		} else if content, err := dir.Read(ctx, documents, file, ""); err != nil {
			report.Unchecked++
		} else {
			report.add(file.Path, len(content.Text), content.Problem)
		}
	}
	slices.SortFunc(report.Problems, func(a, b folder.Problem) int { return strings.Compare(a.Path, b.Path) })
	return report, nil
}

func (r *Report) add(path string, bytes int, problem string) {
	if bytes > 0 {
		r.Readable++
	}
	if problem != "" {
		r.Problems = append(r.Problems, folder.Problem{Path: path, Reason: problem})
	}
}

// peek returns nothing if the index cannot be read.
func peek(ctx context.Context, file string) map[string]record {
	db, err := sql.Open("sqlite", dataSource(file, url.Values{"mode": {"ro"}}))
	if err != nil {
		return nil
	}
	defer db.Close()
	records, err := loadRecords(ctx, db)
	if err != nil {
		return nil
	}
	return records
}
