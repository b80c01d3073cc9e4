package store

import "github.com/parley/parley/wire"

func init() {
	seeds = append(seeds, `memories (tenant, person, chat, id, place, text, author, author_name, created_at) SELECT 't', 'u' || k, '', k, 1, 'text', '', '', i FROM n`)
	operations["Memories RecordEffect"] = func(r tour) {
		owner, t := MemoryOwner{Tenant: "t", Person: firstUser}, r.begin()
		r.must(r.CommitStep(r.ctx, t, Step{Number: 1, Calls: []ToolCall{{State: wire.CallReady}}}, Spent{}, &Outgoing{}))
		save := SaveMemory{Owner: owner, Memory: Memory{ID: "new"}, MaxEntries: 9, MaxBytes: 99}
		r.must(r.RecordEffect(r.ctx, t, 1, 0, ToolResult{}, save))
		r.refused("the same call again", r.RecordEffect(r.ctx, t, 1, 0, ToolResult{}, save), ErrFenced)
		save.Replace = true
		r.ok(r.Apply(r.ctx, Change{Effect: save}))
		r.ok(r.Apply(r.ctx, Change{Effect: ForgetMemory{Owner: owner, ID: "new"}}))
		r.ok(r.Memories(r.ctx, owner))
	}
}
