package whatsapp_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/parley/parley/internal/testing/expect"
	"github.com/parley/parley/internal/testing/fakeplatform"
	"github.com/parley/parley/internal/testing/fakewhatsapp"
	"github.com/parley/parley/plugin/sdk/sdktest"
)

func TestAChatWhoseDownloadsHangHoldsUpNoOther(t *testing.T) {
	const downloadsPerSender = 32
	b := start(t)
	b.wa.Faults.Add(func(c fakewhatsapp.Call) *fakeplatform.Fault {
		if c.Kind != "media" {
			return nil
		}
		return &fakeplatform.Fault{Hold: t.Context().Done()}
	})
	image := func(n int) object {
		return object{"id": fmt.Sprint("image", n), "from": ada, "timestamp": "1", "type": "image", "image": object{"id": "1", "mime_type": "image/png"}}
	}
	notify := func(messages ...object) (fakeplatform.Answer, error) {
		body := fakewhatsapp.Notification(object{"messages": messages})
		return fakeplatform.Request(t.Context(), http.MethodPost, b.HookURL, fakewhatsapp.Sign(body), body)
	}
	var underWay sync.WaitGroup
	t.Cleanup(underWay.Wait)
	hang := func(messages ...object) {
		underWay.Go(func() {
			if answer, _ := notify(messages...); answer.Status == http.StatusOK && t.Context().Err() == nil {
				t.Error("a message was acknowledged without its file")
			}
		})
	}

	hang(image(0), object{"id": "text", "from_user_id": fakewhatsapp.UserID(bob), "timestamp": "2", "type": "text", "text": object{"body": "from bob"}})
	expect.Equal(t, "another chat's message in the same notification", b.Next().Message.Content, "from bob")

	for n := 1; n < downloadsPerSender; n++ {
		hang(image(n))
	}
	downloads := func() int { return len(b.wa.Calls.Where(fakewhatsapp.Is("media"))) }
	sdktest.Eventually(t, "the downloads", func() bool { return downloads() == downloadsPerSender })
	answer, err := notify(image(downloadsPerSender))
	expect.NoError(t, err)
	expect.Equal(t, "one more is left to Meta to repeat", []int{answer.Status, downloads()}, []int{http.StatusServiceUnavailable, downloadsPerSender})
	b.ask(bob)
}
