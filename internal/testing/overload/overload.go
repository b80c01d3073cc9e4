// Package overload does to a gateway the most that one member may, within the default limits.
// Each load returns an error if the gateway does not answer it as it should. They may run at the same time.
package overload

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/parley/parley/internal/testing/samples"
)

// Member is a signed-in user of the gateway at Addr, which is host:port.
type Member struct {
	Addr, Token string
	// Prompt is the text of the member's messages.
	Prompt string
}

// call returns the response's body, or an error if its status is none of those wanted.
func (m Member) call(ctx context.Context, method, path, body string, wanted ...int) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://"+m.Addr+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if m.Token != "" {
		req.Header.Set("Authorization", "Bearer "+m.Token)
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err == nil && !slices.Contains(wanted, resp.StatusCode) {
		err = fmt.Errorf("%s %.40s: %s: %.300s", method, path, resp.Status, answer)
	}
	return answer, err
}

// AtOnce runs do so many times at the same time, and returns the first error.
func AtOnce(count int, do func(i int) error) error {
	var group errgroup.Group
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// Say sends a message in a new conversation, and returns once it is answered. It sends it again if it is refused
// for want of memory, since that depends on the machine's speed.
func (m Member) Say(ctx context.Context, text string, attachmentIDs ...string) error {
	attachments := []map[string]string{}
	for _, id := range attachmentIDs {
		attachments = append(attachments, map[string]string{"id": id})
	}
	body, err := json.Marshal(map[string]any{"content": text, "attachments": attachments})
	if err != nil {
		return err
	}
	for {
		answer, err := m.call(ctx, http.MethodPost, "/api/chat", string(body), http.StatusOK)
		if err == nil || !strings.Contains(string(answer), "limits.memory_bytes") {
			return err
		}
	}
}

// Turns sends so many messages at once.
func (m Member) Turns(ctx context.Context, count int) error {
	return AtOnce(count, func(int) error { return m.Say(ctx, m.Prompt) })
}

// ImageBytes is about the size of the image that Upload sends.
const ImageBytes = 19 << 20

var largeImage = sync.OnceValue(func() string { return string(samples.Noise(ImageBytes)) })

// Upload stores a large image, and returns its ID.
func (m Member) Upload(ctx context.Context) (id string, err error) {
	answer, err := m.call(ctx, http.MethodPost, "/api/attachments?name=large.png", largeImage(), http.StatusCreated)
	if err != nil {
		return "", err
	}
	var file struct{ ID string }
	err = json.Unmarshal(answer, &file)
	return file.ID, err
}

// OneImageInManyMessages names one large image in so many messages at once.
func (m Member) OneImageInManyMessages(ctx context.Context, count int) error {
	id, err := m.Upload(ctx)
	if err != nil {
		return err
	}
	return AtOnce(count, func(int) error { return m.Say(ctx, m.Prompt, id) })
}

// StoreDashes stores three of the largest messages, which Search then nearly matches at every byte.
func (m Member) StoreDashes(ctx context.Context) error {
	return AtOnce(3, func(int) error { return m.Say(ctx, strings.Repeat("-", 1<<20-len(m.Prompt))+m.Prompt) })
}

// Search makes four of the longest searches at once. They may be refused as too many.
func (m Member) Search(ctx context.Context) error {
	return AtOnce(4, func(int) error {
		path := "/api/conversations/search?q=" + strings.Repeat("-", 499) + "x"
		_, err := m.call(ctx, http.MethodGet, path, "", http.StatusOK, http.StatusTooManyRequests)
		return err
	})
}

// SignIn needs no Token.
func (m Member) SignIn(ctx context.Context, email, password string) error {
	_, err := m.call(ctx, http.MethodPost, "/api/auth/sign-in/email", fmt.Sprintf(`{"email":%q,"password":%q}`, email, password), http.StatusOK)
	return err
}
