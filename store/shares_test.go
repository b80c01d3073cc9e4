package store

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

func writesLeaveRoom(f fixture) {
	f.open()
	const flood = 100
	ada := OnBehalfOf(f.t.Context(), "ada")
	// These stand for writes of hers that are under way.
	var underWay []func()
	for range writesPerPerson {
		release, err := f.awaitWriteShare(ada)
		f.must(err)
		underWay = append(underWay, release)
	}
	nothing := func(querier) error { return nil }
	var flooding sync.WaitGroup
	for range flood {
		flooding.Go(func() { f.refused("a write that waited", f.write(ada, nothing), nil) })
	}
	leaving, hangUp := context.WithCancel(ada)
	flooding.Go(func() { f.refused("a write whose caller left", f.write(leaving, nothing), context.Canceled) })
	for range maxChunkWrites {
		flooding.Go(func() { f.refused("an upload that waited", f.writeChunk(ada, "ada", nothing), nil) })
	}
	const waiting = flood + maxChunkWrites
	for f.writeShares.Load().Waiting <= waiting {
		runtime.Gosched()
	}

	f.must(f.write(OnBehalfOf(f.t.Context(), "bob"), nothing))
	f.must(f.writeChunk(OnBehalfOf(f.t.Context(), "bob"), "bob", nothing))
	f.must(f.write(f.t.Context(), nothing))
	f.equal("her writes that still wait", f.writeShares.Load().Waiting, waiting+1)
	hangUp()
	for f.writeShares.Load().Waiting > waiting {
		runtime.Gosched()
	}
	for _, release := range underWay {
		release()
	}
	flooding.Wait()
	f.equal("shares held", f.writeShares.Load().Used, 0)
}

func TestAnUploadDoesNotFillTheLog(t *testing.T) {
	dir := t.TempDir()
	f := fixture{t: t, reopen: func() (*Store, error) { return Open(t.Context(), dir, "") }}
	f.open()
	_, err := f.SaveAttachment(t.Context(), Attachment{Owner: "ada"}, bytes.NewReader(make([]byte, 12<<20)), 1)
	f.must(err)
	log, err := os.Stat(filepath.Join(dir, SQLiteFile+"-wal"))
	f.must(err)
	if log.Size() > 5<<20 {
		t.Errorf("the log grew to %d bytes, which the writer would have had to move", log.Size())
	}
}
