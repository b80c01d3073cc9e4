package whatsapp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/parley/parley/plugin/sdk"
	"github.com/parley/parley/wire"
)

type message struct {
	ID        string `json:"id"`
	Phone     string `json:"from"`
	UserID    string `json:"from_user_id"`
	GroupID   string `json:"group_id"`
	Timestamp int64  `json:"timestamp,string"`
	Type      string `json:"type"`
	Context   struct {
		ID string `json:"id"`
	} `json:"context"`

	Text                                   struct{ Body string }
	Image, Audio, Video, Document, Sticker *media
	Location                               *struct {
		Latitude, Longitude float64
		Name, Address       string
	}
	Button      struct{ Text string }
	Interactive struct {
		Button struct{ Title string } `json:"button_reply"`
		List   struct{ Title string } `json:"list_reply"`
	}
}

type media struct {
	ID       string `json:"id"`
	MimeType string `json:"mime_type"`
	Caption  string `json:"caption"`
	Filename string `json:"filename"`
}

func (m message) sender() string { return cmp.Or(m.UserID, m.Phone) }

// receive fails if the message must come again.
func (c *channel) receive(ctx context.Context, m message) error {
	ctx, postpone := context.WithCancel(ctx)
	defer postpone()
	in := sdk.Incoming{
		ID: m.ID, ReplyToID: m.Context.ID, Timestamp: time.Unix(m.Timestamp, 0), Mentioned: true,
		Content:  cmp.Or(m.Text.Body, m.Button.Text, m.Interactive.Button.Title, m.Interactive.List.Title, m.locationText()),
		Metadata: map[string]string{"channelMessageId": m.ID},
	}
	if file := cmp.Or(m.Image, m.Audio, m.Video, m.Document, m.Sticker); file != nil {
		mimeType, _, _ := strings.Cut(file.MimeType, ";")
		_, extension, _ := strings.Cut(mimeType, "/")
		in.Content = file.Caption
		in.Files = []sdk.File{{Name: cmp.Or(file.Filename, m.Type+"."+extension), MimeType: mimeType, Open: func(ctx context.Context) (io.ReadCloser, error) {
			body, err := c.download(ctx, file.ID)
			if _, classified := errors.AsType[*wire.DeliveryError](err); err != nil && !classified {
				if outage := c.probe(ctx); outage != nil && !errors.Is(outage, errAppSecret) {
					postpone()
				}
			}
			return body, err
		}}}
	}
	if m.GroupID != "" || (in.Content == "" && in.Files == nil) {
		return nil
	}
	if in.Files != nil {
		if !c.downloads.begin(m.sender()) {
			return errTooManyDownloads
		}
		defer c.downloads.end(m.sender())
	}
	var err error
	in.Source, err = c.identify(ctx, m)
	if err != nil {
		return err
	}
	c.remember(in.ChannelID, in.ID)
	_, err = c.host.Handle(ctx, in)
	return err
}

func (m message) locationText() string {
	if m.Location == nil {
		return ""
	}
	text := fmt.Sprintf("Location: %f, %f", m.Location.Latitude, m.Location.Longitude)
	if labels := slices.DeleteFunc([]string{m.Location.Name, m.Location.Address}, func(s string) bool { return s == "" }); len(labels) > 0 {
		text += " (" + strings.Join(labels, ", ") + ")"
	}
	return text
}

// download asks for the URL on every try, since it lasts five minutes.
func (c *channel) download(ctx context.Context, mediaID string) (io.ReadCloser, error) {
	var found struct {
		URL string `json:"url"`
	}
	if err := c.graph(ctx, http.MethodGet, url.PathEscape(mediaID)+"?phone_number_id="+string(c.settings.PhoneNumberID), nil, &found); err != nil {
		return nil, classify(err)
	}
	return sdk.Download(ctx, c.http, found.URL, c.authorization())
}
