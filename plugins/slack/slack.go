// Package slack is the channel plugin for Slack apps in Socket Mode. docs/channels/slack.md describes it.
package slack

import (
	"net/http"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/parley/parley/plugin/sdk"
	"github.com/parley/parley/wire"
)

const (
	// textLimit counts bytes of mrkdwn. Slack refuses an edit near 4,000, in a unit that it does not state.
	textLimit      = 3800
	requestTimeout = 20 * time.Second

	botTokenPlace = "the Bot User OAuth Token (xoxb-) from the app's OAuth & Permissions page"
	appTokenPlace = "an App-Level Token (xapp-) with the scope connections:write, from the app's Basic Information page"
)

// Plugin returns the Slack plugin.
func Plugin() sdk.Plugin {
	return sdk.Plugin{
		Manifest: wire.Manifest{
			Name: wire.PluginID(wire.KindSlack), DisplayName: "Slack", Version: "1.0.0",
			Limits:       wire.PluginLimits{TextLength: textLimit, EditIntervalMS: 1500},
			Capabilities: wire.Capabilities{Threading: true, Streaming: true, RichText: true, FileUpload: true, Voice: true},
		},
		New: newChannel,
	}
}

type settings struct {
	BotToken sdk.ID  `json:"bot_token" required:"the Bot User OAuth Token (xoxb-) from the app's OAuth & Permissions page"`
	AppToken sdk.ID  `json:"app_token" required:"an App-Level Token (xapp-) from the app's Basic Information page"`
	APIURL   sdk.URL `json:"api_url"`
}

type channel struct {
	*sdk.Connection
	sdk.Splitter
	host     *sdk.Host
	inbox    *sdk.Inbox
	api      *slack.Client
	botToken string
	// files reaches only Slack's own hosts.
	files http.RoundTripper
	// revoked ends the connection when a call is refused for the bot's token, so that the next one tests it.
	// The socket would not notice: it has another token.
	revoked chan error
}

func newChannel(host *sdk.Host) (sdk.Channel, error) {
	s := settings{APIURL: slack.APIURL}
	if err := host.Settings(&s); err != nil {
		return nil, err
	}
	// With a user's token, the agent would speak in that person's name.
	if !isToken(s.BotToken, "xoxb-") {
		return nil, sdk.BadCredentials("settings.bot_token must be %s, and nothing else", botTokenPlace)
	}
	if !isToken(s.AppToken, "xapp-") {
		return nil, sdk.BadCredentials("settings.app_token must be %s, and nothing else", appTokenPlace)
	}
	client := sdk.NewHTTPClient(s.APIURL.Origin())
	client.Timeout = requestTimeout
	c := &channel{
		Splitter: splitter(),
		host:     host, inbox: host.Inbox(), botToken: string(s.BotToken), revoked: make(chan error, 1),
		files: sdk.NewHTTPClient("https://*.slack.com", s.APIURL.Origin()).Transport,
		api: slack.New(string(s.BotToken),
			slack.OptionAppLevelToken(string(s.AppToken)), slack.OptionAPIURL(s.APIURL.Join("")), slack.OptionHTTPClient(client)),
	}
	c.Connection = host.Connection(c.listen)
	c.MaxDelay = 30 * time.Second
	return c, nil
}

func isToken(token sdk.ID, prefix string) bool {
	return strings.HasPrefix(string(token), prefix) && !strings.ContainsFunc(string(token), func(r rune) bool { return r <= ' ' || r > '~' })
}
