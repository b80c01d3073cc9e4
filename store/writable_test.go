package store

import "strings"

// fill makes the database refuse what needs more room, with the error of a full disk. A very small write still succeeds.
func (f fixture) fill() (makeRoom func()) {
	fill, empty := `PRAGMA max_page_count = 1`, `PRAGMA max_page_count = 1000000`
	if f.Shared() {
		fill = `CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
			CREATE TRIGGER refuse BEFORE INSERT ON messages EXECUTE FUNCTION refuse();
			CREATE TRIGGER refuse BEFORE INSERT ON write_probes FOR EACH ROW WHEN (length(NEW.filler) > 100) EXECUTE FUNCTION refuse()`
		empty = `DROP FUNCTION refuse CASCADE`
	}
	f.must(f.writeOne(f.t.Context(), fill))
	return func() { f.must(f.writeOne(f.t.Context(), empty)) }
}

func aFullDatabaseIsNoticed(f fixture) {
	f.open()
	ctx := f.t.Context()
	f.must(f.Writable(ctx))
	makeRoom := f.fill()
	_, err := f.Accept(ctx, submission("c", "", strings.Repeat("long ", 100_000)))
	f.equal("the message is refused", hasKind(err, IO), true)
	f.eventually("it is found to be full", func() bool { return f.Writable(ctx) != nil })
	f.equal("the cause is named", strings.Contains(f.CheckWritable(ctx).Error(), "full"), true)

	makeRoom()
	f.eventually("it is found to have room", func() bool { return f.Writable(ctx) == nil })
	f.equal("rows that the probes left", f.count("write_probes"), 0)
}
