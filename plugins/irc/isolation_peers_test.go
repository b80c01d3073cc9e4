//go:build peers

package irc_test

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/irctest"
	"github.com/parley/parley/plugin/sdk/sdktest"
	"github.com/parley/parley/wire"
)

func TestAMessageThatIsHeldUpDelaysOnlyItsOwnChat(t *testing.T) {
	t.Parallel()
	server := irctest.WithAccounts(t, irctest.Unthrottled)
	ada, bob := irctest.Connect(t, server.Addr, "ada", "ada"), irctest.Connect(t, server.Addr, "bob", "bob")
	g := start(t, overTLS(t, server, object{"sasl_password": irctest.Password}), sdktest.Policy("", "", "ada", "bob"))
	var tried atomic.Bool
	g.Intercept(func(in wire.Ingress) error {
		if in.Message.Content != "slow" {
			return nil
		}
		tried.Store(true)
		return errors.New("the conversation is locked")
	})
	ada.Do("PRIVMSG parley :slow\r\nPRIVMSG parley :behind it")
	sdktest.Eventually(t, "a try", tried.Load)
	bob.Do("PRIVMSG parley :quick")
	expect.Equal(t, "the first to arrive", g.Next().Message.Content, "quick")
	g.Intercept(nil)
	expect.Equal(t, "the rest", []string{g.Next().Message.Content, g.Next().Message.Content}, []string{"slow", "behind it"})
}
