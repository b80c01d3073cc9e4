//go:build peers

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/parley/parley/internal/testing/harness"
	"github.com/parley/parley/internal/testing/testpeer"
)

// TestOnPostgres repeats the tests whose outcome depends on the database.
func TestOnPostgres(t *testing.T) {
	t.Parallel()
	harness.UseCluster(t)
	for _, test := range []func(*testing.T){
		TestAMessageIsAcknowledgedStreamedAndStored,
		TestTextReachesTheModelUnchanged,
		TestTurnsRunInOrderAndSeeTheHistory,
		TestAbortEndsTheRunningTurnAndDropsTheQueue,
		TestARepeatedClientMessageIDStartsNothing,
		TestCommands,
		TestTraceFollowsAChannelsMessage,
		TestTraceFollowsAClientsMessage,
		TestACursorGivesExactlyWhatWasMissed,
		TestAConversationIsCreatedRenamedAndDeleted,
		TestPagingAndSearch,
		TestNobodyReachesAnotherUsersConversation,
		TestASessionFromSignInToSignOut,
		TestDisablingAUserEndsAllTheirAccess,
		TestAnEnvelopeIsAnsweredOnceAcrossARestart,
		TestApproveAndStop,
		TestATurnThatOutlastsTheDrainFinishesAfterTheRestart,
		TestOldConversationsExpire,
		TestAPluginHoldsAConversation,
		TestFailedDeliveriesAreListedAndRetried,
		TestAMisbehavingPluginGetsNoMoreThanItsSendersHave,
		TestWhoMayDecide,
		TestPairing,
		TestAttachingFromAChat,
		TestAToolApprovalExpires,
		TestOneConversationMovesBetweenDialects,
		TestLargeToolResultsAreTrimmedAndStoredWhole,
		TestUsageIsSummedAndOutlivesItsConversation,
		TestAttachmentsAreBoundedPrivateAndInert,
	} {
		t.Run(strings.TrimPrefix(filepath.Ext(runtime.FuncForPC(reflect.ValueOf(test).Pointer()).Name()), ".Test"), test)
	}
}

func TestSendersAreToldWhileTheDatabaseIsAway(t *testing.T) {
	cluster := harness.UseCluster(t)
	w := newWorld(t)
	client := w.Connect(w.token)
	client.Send("c", "hold on")
	w.model.Await(1)
	cluster.Postgres.Stop()
	w.release()

	message := object{"conversationId": "c", "content": "hello", "clientMessageId": "m1"}
	client.Refused("message", message, "storage_unavailable")
	equal(t, "ready", w.Ready(), false)
	w.Run("ready").Fail()

	cluster.Postgres.Start()
	harness.Eventually(t, "the message to be taken", func() bool { return client.Call("message", message).OK })
	awaitHistory(t, w.api, "c", "user: hold on", "assistant: first second", "user: hello", "assistant: re: hello")
	w.Run("ready").Succeed()
}

func TestCopyingSQLiteToPostgres(t *testing.T) {
	w := newWorld(t, discordChannel)
	postgres, redis := testpeer.Postgres(t), testpeer.Redis(t)
	const text = "ünï 🙂 \t \\N ' \"\r\n"
	message := object{"conversationId": "c", "content": text, "clientMessageId": "m1"}
	client := w.Connect(w.token)
	client.Accepted("message", message)
	client.Turn("c")
	client.Send("c", "hold on")
	w.model.Await(2)
	copyAll := func() *harness.Process { return w.Run("storage", "copy", "--to", postgres.URL) }
	contains(t, copyAll().Fail(), "a gateway is running")

	w.Kill()
	w.release()
	copied := copyAll()
	contains(t, copied.Succeed(), "Copied and verified", "security.secret")
	contains(t, copied.Stderr(), "messages: 3 of 3 rows, verified")
	contains(t, copyAll().Fail(), "not empty")

	secret, err := os.ReadFile(filepath.Join(w.Dir, "data", "secret"))
	must(t, err)
	must(t, os.RemoveAll(filepath.Join(w.Dir, "data")))
	w.Configure(harness.Agent(w.model.URL), harness.Storage(postgres.URL, redis.URL), fmt.Sprintf("security.secret = %q", strings.TrimSpace(string(secret))))
	w.Start()
	awaitHistory(t, w.api, "c", "user: "+text, "assistant: re: "+text, "user: hold on", "assistant: first second")
	equal(t, "a repeat", w.Connect(w.token).Accepted("message", message).Duplicate, true)
}
