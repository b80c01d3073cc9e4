package folderindex

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"             //nolint:depguard // An index is a cache of its own, and no part of the store.
	sqlite3 "modernc.org/sqlite/lib" //nolint:depguard // As above.

	"github.com/parley/parley/internal/folder"
	"github.com/parley/parley/internal/passage"
	"github.com/parley/parley/internal/words"
)

// version goes up whenever the schema changes, or a file would give other passages or terms than before.
const version = 1

// Package words makes the terms, so the tokenizer only has to split them at spaces.
const schema = `
CREATE TABLE files (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL, problem TEXT NOT NULL,
	bytes INTEGER NOT NULL, passages INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE passages (id INTEGER PRIMARY KEY, path BLOB NOT NULL, start INTEGER NOT NULL, place TEXT NOT NULL,
	columns TEXT NOT NULL, text TEXT NOT NULL);
CREATE INDEX passages_of_file ON passages (path, start);
CREATE VIRTUAL TABLE terms USING fts5 (name, heading, body, tokenize = 'ascii');`

// connections serve the one writer and the searches.
const connections = 4

var errOtherVersion = errors.New("the index is of another version")

// record is what the index knows of a file.
type record struct {
	stamp, digest, problem string
	bytes, passages        int
}

// update is a change to one file.
type update struct {
	path string
	// record is nil if the file is gone.
	record *record
	// sameText keeps the passages that the file has.
	sameText bool
	passages []passage.Passage
}

func dataSource(file string, options url.Values) string {
	options.Add("_pragma", "busy_timeout(5000)")
	return "file:" + (&url.URL{Path: filepath.ToSlash(file)}).EscapedPath() + "?" + options.Encode()
}

// openDatabase creates the file if it is missing, readable by its owner alone.
func openDatabase(ctx context.Context, file string) (*sql.DB, map[string]record, error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, nil, err
	}
	if created, err := os.OpenFile(file, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = created.Close() // Nothing was written.
	}
	// A power cut may lose the last commits, which the next listing makes up for.
	pragmas := []string{"journal_mode(WAL)", "synchronous(NORMAL)", "journal_size_limit(8388608)", "secure_delete(ON)"}
	db, err := sql.Open("sqlite", dataSource(file, url.Values{"_pragma": pragmas}))
	if err != nil {
		return nil, nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	var tables int
	err = db.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema`).Scan(&tables)
	if err == nil && tables == 0 {
		_, err = db.ExecContext(ctx, fmt.Sprintf("BEGIN; %s PRAGMA user_version = %d; COMMIT", schema, version))
	}
	var records map[string]record
	if err == nil {
		records, err = loadRecords(ctx, db)
	}
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return db, records, nil
}

func loadRecords(ctx context.Context, db *sql.DB) (map[string]record, error) {
	var found int
	if err := db.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&found); err != nil {
		return nil, err
	}
	if found != version {
		return nil, errOtherVersion
	}
	records := map[string]record{}
	return records, eachRow(ctx, db, `SELECT path, stamp, digest, problem, bytes, passages FROM files`, nil, func(rows *sql.Rows) error {
		var path string
		var r record
		err := rows.Scan(&path, &r.stamp, &r.digest, &r.problem, &r.bytes, &r.passages)
		records[path] = r
		return err
	})
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

func eachRow(ctx context.Context, db querier, query string, args []any, scan func(*sql.Rows) error) error {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// needsRebuild tells a damaged or foreign index from a failure that a new one would meet too, such as a full disk.
func needsRebuild(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		code := failure.Code() & 0xff
		return code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_ERROR || code == sqlite3.SQLITE_CONSTRAINT
	}
	return errors.Is(err, errOtherVersion) || errors.Is(err, errRemoved) || errors.Is(err, errDamaged)
}

func removeDatabase(file string) error {
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Remove(file + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// write stores all of the updates or none.
func write(ctx context.Context, db *sql.DB, updates []update) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	// FTS5 writes out what it holds in memory at each statement that changes several rows, so the deletions come first.
	for _, u := range updates {
		if err := writeRecord(ctx, tx, u); err != nil {
			return err
		}
	}
	if err := writePassages(ctx, tx, updates); err != nil {
		return err
	}
	return tx.Commit()
}

func writeRecord(ctx context.Context, tx *sql.Tx, u update) (err error) {
	key := []byte(u.path)
	if !u.sameText {
		if _, err := tx.ExecContext(ctx, `DELETE FROM terms WHERE rowid IN (SELECT id FROM passages WHERE path = ?)`, key); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `DELETE FROM passages WHERE path = ?`, key); err != nil {
			return err
		}
	}
	if r := u.record; r != nil {
		_, err = tx.ExecContext(ctx, `REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)`, key, r.stamp, r.digest, r.problem, r.bytes, r.passages)
	} else {
		_, err = tx.ExecContext(ctx, `DELETE FROM files WHERE path = ?`, key)
	}
	return err
}

func writePassages(ctx context.Context, tx *sql.Tx, updates []update) error {
	addPassage, err := tx.PrepareContext(ctx, `INSERT INTO passages (path, start, place, columns, text) VALUES (?, ?, ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer addPassage.Close()
	addTerms, err := tx.PrepareContext(ctx, `INSERT INTO terms (rowid, name, heading, body) VALUES (last_insert_rowid(), ?, ?, ?)`)
	if err != nil {
		return err
	}
	defer addTerms.Close()
	for _, u := range updates {
		name := termsOf(folder.Display(strings.TrimSuffix(u.path, filepath.Ext(u.path))))
		for _, p := range u.passages {
			if _, err := addPassage.ExecContext(ctx, []byte(u.path), p.Offset, p.Place, p.Columns, p.Text); err != nil {
				return err
			}
			if _, err := addTerms.ExecContext(ctx, name, termsOf(p.Heading), termsOf(p.Text)); err != nil {
				return err
			}
		}
	}
	return nil
}

func termsOf(text string) string { return strings.Join(words.Terms(text), " ") }
