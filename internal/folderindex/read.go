package folderindex

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/parley/parley/internal/folder"
	"github.com/parley/parley/internal/passage"
)

// The ways in which Read fails, beside ErrUnavailable.
var (
	ErrNotFound = errors.New("no such file is in the index")
	ErrStale    = errors.New("the file has changed since it was read")
)

// Piece is a run of whole passages of one file.
type Piece struct {
	// Passage is the first one, with the text of them all and no Heading.
	passage.Passage
	// End is the offset after it in the file's text, which has Bytes in all. With 0 Bytes, the file could not be read.
	End, Bytes int
	// Problem says why the file, or a part of it, was not read.
	Problem string
}

// Paths lists the files that have been read, or tried, in no order. complete is false if there are others to come.
func (x *Index) Paths(ctx context.Context) (paths []string, complete bool, err error) {
	s := x.current(ctx)
	if s.failed {
		return nil, false, ErrUnavailable
	}
	return slices.Collect(maps.Keys(s.records)), s.db != nil && s.pending == 0, nil
}

// Read starts with the passage that holds the offset, and adds those after it while they fit in so many bytes.
// The piece has no text if the offset is past the end.
func (x *Index) Read(ctx context.Context, path string, offset, bytes int) (Piece, error) {
	piece, err := x.read(ctx, path, offset, bytes)
	if errors.Is(err, ErrStale) {
		x.fellBehind()
		return x.read(ctx, path, offset, bytes)
	}
	return piece, err
}

func (x *Index) read(ctx context.Context, path string, offset, bytes int) (piece Piece, err error) {
	s := x.current(ctx)
	if s.db == nil {
		return Piece{}, ErrUnavailable
	}
	var refusal error
	err = x.inSnapshot(ctx, s.db, func(tx *sql.Tx, dir *folder.Folder) error {
		var stamp string
		err := tx.QueryRowContext(ctx, `SELECT stamp, bytes, problem FROM files WHERE path = ?`, []byte(path)).Scan(&stamp, &piece.Bytes, &piece.Problem)
		switch {
		case errors.Is(err, sql.ErrNoRows):
			refusal = ErrNotFound
		case err != nil:
			return err
		case !dir.Unchanged(path, stamp):
			refusal = ErrStale
		case offset < piece.Bytes:
			return piece.fill(ctx, tx, path, offset, bytes)
		}
		return nil
	})
	if err = errors.Join(err, refusal); err != nil {
		return Piece{}, err
	}
	return piece, nil
}

func (p *Piece) fill(ctx context.Context, tx *sql.Tx, path string, offset, bytes int) error {
	key := []byte(path)
	first := tx.QueryRowContext(ctx, `SELECT start, place, columns FROM passages WHERE path = ? AND start <= ? ORDER BY start DESC LIMIT 1`, key, offset)
	if err := first.Scan(&p.Offset, &p.Place, &p.Columns); err != nil {
		return err
	}
	var text strings.Builder
	const query = `SELECT text FROM passages WHERE path = ?1 AND start BETWEEN ?2 AND ?3 AND (start = ?2 OR start + octet_length(text) <= ?3) ORDER BY start`
	err := eachRow(ctx, tx, query, []any{key, p.Offset, p.Offset + bytes}, func(rows *sql.Rows) error {
		var next string
		err := rows.Scan(&next)
		text.WriteString(next)
		return err
	})
	p.Text = text.String()
	p.End = p.Offset + len(p.Text)
	return err
}
