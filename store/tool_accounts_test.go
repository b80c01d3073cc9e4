package store

import (
	"time"

	"github.com/parley/parley/wire"
)

// returned issues a link, and takes it as far as its return.
func (f fixture) returned(link ToolLink) ToolLink {
	ctx := f.t.Context()
	link.Digest = NewID[string]()
	_, err := f.Apply(ctx, Change{Tools: ToolChange{Issue: &link}})
	f.must(err)
	link, err = f.ToolLink(ctx, link.Digest, ToolLinkIssued)
	f.must(err)
	f.must(f.AdvanceToolLink(ctx, link, ToolLink{Digest: link.Digest, Stage: ToolLinkReturned}))
	return link
}

func (f fixture) connect(link ToolLink, sealed string) ToolAccount {
	f.must(f.CompleteToolLink(f.t.Context(), f.returned(link), sealed))
	account, err := f.ToolAccount(f.t.Context(), link.AccountKey())
	f.must(err)
	return account
}

var guestsLink = ToolLink{Tenant: "t", Person: "irc:eve", Server: "s"}

func aToolLinkHasOneTaker(f fixture) {
	f.open()
	ctx := f.t.Context()
	link := guestsLink
	link.Stage = ToolLinkIssued
	for _, link.Digest = range []string{"replaced", "latest"} {
		_, err := f.Apply(ctx, Change{Tools: ToolChange{Issue: &link}})
		f.must(err)
	}
	_, err := f.ToolLink(ctx, "replaced", ToolLinkIssued)
	f.refused("the earlier link", err, errNotFound)
	f.equal("takers", f.race(8, errNotFound, func(int) error {
		return f.AdvanceToolLink(ctx, link, ToolLink{Digest: "state", Stage: ToolLinkStarted})
	}), 1)
	f.refused("completing a link that has not returned", f.CompleteToolLink(ctx, ToolLink{Digest: "state"}, "sealed"), errNotFound)

	f.must(f.writeOne(ctx, `UPDATE tool_links SET expires_at = now_ms() - 61000`))
	_, err = f.ToolLink(ctx, "state", ToolLinkStarted)
	f.refused("an expired link", err, errNotFound)
	_, err = f.Expire(ctx, Retention{})
	f.must(err)
	f.equal("links that are left", f.count("tool_links"), 0)
}

func aRefreshTokenHasOneTaker(f fixture) {
	f.open()
	ctx := f.t.Context()
	account := f.connect(guestsLink, "first")
	f.must(f.ClaimToolRefresh(ctx, account, -time.Second))
	f.equal("takers, once a claim has run out", f.race(8, errNotFound, func(int) error { return f.ClaimToolRefresh(ctx, account, time.Hour) }), 1)
	f.must(f.ReplaceToolGrant(ctx, account, "second"))
	f.refused("a claim on the spent version", f.ClaimToolRefresh(ctx, account, time.Hour), errNotFound)

	account.Version++
	f.must(f.ClaimToolRefresh(ctx, account, time.Hour))
	again := f.connect(guestsLink, "anew")
	f.refused("a refresh that a new sign-in overtook", f.ReplaceToolGrant(ctx, account, "stale"), errNotFound)
	f.must(f.ClaimToolRefresh(ctx, again, time.Hour))
}

func toolAccountsEndWithTheirUser(f fixture) {
	f.open()
	ctx := f.t.Context()
	for name, end := range map[string]func(User) error{
		"disabled": func(u User) error { return f.DisableUser(ctx, u.ID) },
		"deleted":  func(u User) error { return f.writeOne(ctx, `DELETE FROM users WHERE id = $1`, u.ID) },
	} {
		user, err := f.CreateUser(ctx, User{Login: name})
		f.must(err)
		own := ToolLink{Tenant: "t", Person: string(user.ID), UserID: user.ID, Server: "s"}
		shared := own
		shared.Shared = true
		f.connect(shared, "the tenant's")
		f.connect(own, "their own")
		underWay := f.returned(own)
		f.must(end(user))
		f.refused(name+": a sign-in that was under way", f.CompleteToolLink(ctx, underWay, "late"), errNotFound)
		f.equal(name+": accounts, of which the shared one stays", f.count("tool_accounts"), 1)
	}
}

func toolAccountsEndWithAPairing(f fixture) {
	f.open()
	ctx := f.t.Context()
	chat := Chat{Channel: "irc"}
	chat.Source.SenderID = "eve"
	f.connect(ToolLink{Tenant: "t", Person: "irc:bob", Server: "s"}, "another guest's")
	for name, end := range map[string]func(Pairing) error{
		"deleted": func(p Pairing) error { return f.DeletePairing(ctx, p) },
		"denied": func(p Pairing) error {
			_, err := f.DenyPairing(ctx, p, -time.Second)
			return err
		},
	} {
		notice := func(string) wire.Egress { return toDeepChat() }
		f.must(f.OfferPairing(ctx, PairingOffer{Tenant: "t", Chat: chat, Code: name, TTL: time.Hour, MaxPending: 1, Notice: notice}))
		pairing, err := f.Pairing(ctx, "t", "", name)
		f.must(err)
		f.connect(guestsLink, "their own")
		f.must(end(pairing))
		f.equal(name+": accounts, of which the other guest's stays", f.count("tool_accounts"), 1)
	}
}
