package a2a

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/parley/parley/internal/bytesize"
	"github.com/parley/parley/internal/origin"
	"github.com/parley/parley/internal/outside"
)

const (
	cardPath     = ".well-known/agent-card.json"
	maxCardBytes = 1 << 20
	causeNoCard  = "it has no agent card there: set url to the address that has " + cardPath + " below it, or to the card's own"
)

// card is the part of an agent card that matters here. The SDK's own type refuses a whole card for one odd security scheme.
type card struct {
	Interfaces   []sdk.AgentInterface `json:"supportedInterfaces"`
	Capabilities struct {
		Streaming  bool
		Extensions []extension
	}
	DefaultInputModes []string
	Skills            []struct{ InputModes []string }
	// URL is where cards before version 1.0 name their endpoint.
	URL string
}

type extension struct{ Required bool }

// endpoint returns what the card says, from the cache if that is fresh.
func (c *Client) endpoint(ctx context.Context) (*endpoint, error) {
	if cached := c.cached.Load(); cached != nil && time.Since(cached.discovered) < c.timing.cardAge {
		return cached, nil
	}
	return c.discover(ctx)
}

func (c *Client) discover(ctx context.Context) (*endpoint, error) {
	configured, err := url.Parse(c.options.URL)
	if err != nil {
		return nil, outside.Errorf(outside.Refused, "its url is not an address")
	}
	card, cardURL, err := c.findCard(ctx, configured)
	if err != nil {
		return nil, err
	}
	base := *cardURL
	base.Path, _, _ = strings.Cut(cardURL.Path, "/.well-known/")
	if base.Path == cardURL.Path {
		base.Path = ""
	}
	offered, address, err := card.choose(&base)
	if err != nil {
		return nil, err
	}
	agent := c.newEndpoint(card, offered, address)
	c.cached.Store(agent)
	return agent, nil
}

// findCard looks below the configured address, and then at the address itself.
func (c *Client) findCard(ctx context.Context, configured *url.URL) (*card, *url.URL, error) {
	var err error
	if !strings.HasSuffix(configured.Path, ".json") {
		below := configured.JoinPath(cardPath)
		// JoinPath leaves the slash out after an empty path.
		below.Path = "/" + strings.TrimPrefix(below.Path, "/")
		var found *card
		if found, err = c.readCard(ctx, below); !hasStatus(err, http.StatusNotFound) {
			return found, below, err
		}
	}
	found, ownErr := c.readCard(ctx, configured)
	if hasStatus(ownErr, http.StatusNotFound) || (err != nil && ownErr != nil) {
		return nil, nil, &outside.Error{Fault: outside.Refused, Cause: causeNoCard, Err: statusError(http.StatusNotFound)}
	}
	return found, configured, ownErr
}

func (c *Client) readCard(ctx context.Context, address *url.URL) (*card, error) {
	body, _, err := c.download(ctx, address, maxCardBytes)
	if errors.Is(err, errTooLarge) {
		return nil, outside.Errorf(outside.Refused, "its agent card is larger than %s", bytesize.Limit(maxCardBytes))
	}
	if err != nil {
		return nil, err
	}
	var read card
	if json.Unmarshal(body, &read) != nil || (len(read.Interfaces) == 0 && read.URL == "") {
		return nil, &outside.Error{Fault: outside.Refused, Cause: "what it serves as its agent card is not one", Err: errNonsense}
	}
	return &read, nil
}

// choose returns the first interface that can be used, and its address at base's origin.
func (c *card) choose(base *url.URL) (sdk.AgentInterface, *url.URL, error) {
	refusal := outside.Errorf(outside.Refused, "its card offers only A2A 0.3 or another version, and the gateway speaks 1.0: upgrade the agent's SDK")
	var elsewhere []string
	for _, offered := range c.Interfaces {
		major, _, _ := strings.Cut(string(offered.ProtocolVersion), ".")
		if major != "1" && major != "" {
			continue
		}
		offered.ProtocolBinding = sdk.TransportProtocol(strings.ToUpper(string(offered.ProtocolBinding)))
		declared, err := base.Parse(offered.URL)
		if err != nil || (offered.ProtocolBinding != sdk.TransportProtocolJSONRPC && offered.ProtocolBinding != sdk.TransportProtocolHTTPJSON) {
			refusal.Cause = "its card offers A2A 1.0 over neither JSON-RPC nor HTTP+JSON"
			continue
		}
		if address := relocate(declared, base); address != nil {
			return offered, address, nil
		}
		elsewhere = append(elsewhere, origin.Of(declared))
	}
	if len(elsewhere) > 0 {
		refusal.Cause = "its card names an endpoint on another host, where the gateway sends nothing: set url to that host, or correct the card"
		refusal.Err = fmt.Errorf("the card names %.200q", elsewhere[0])
	}
	return sdk.AgentInterface{}, nil, refusal
}

// relocate returns the address at base's origin that the card means, or nil if it means another server.
// An agent in a container or behind a proxy often names the address that it listens on.
func relocate(declared, base *url.URL) *url.URL {
	address := *declared
	address.Scheme = base.Scheme
	address.User = base.User
	address.Host = base.Host
	if origin.Same(declared, base) {
		return &address
	}
	ip, _ := netip.ParseAddr(declared.Hostname())
	if !origin.IsLoopback(declared) && !ip.IsUnspecified() && !strings.EqualFold(declared.Hostname(), base.Hostname()) {
		return nil
	}
	// A proxy that serves the agent below a path takes that path off.
	if prefix := strings.TrimSuffix(base.Path, "/"); !strings.HasPrefix(declared.Path+"/", prefix+"/") {
		address.Path = prefix + declared.Path
	}
	return &address
}

// takesOnlyText reports whether the card lists input modes, and plain text is the only one.
func (c *card) takesOnlyText() bool {
	modes := slices.Clone(c.DefaultInputModes)
	for _, skill := range c.Skills {
		modes = append(modes, skill.InputModes...)
	}
	isOther := func(mode string) bool { return mode != "text" && mode != "text/plain" }
	return len(modes) > 0 && !slices.ContainsFunc(modes, isOther)
}

// download reads a document of up to limit bytes. The address must be at the configured origin.
func (c *Client) download(ctx context.Context, address *url.URL, limit int) (body []byte, mimeType string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, "", translate(err)
	}
	// An agent that speaks two versions has a card for each.
	req.Header.Set(sdk.SvcParamVersion, string(sdk.Version))
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, "", translate(err)
	}
	defer resp.Body.Close()
	if err := checkStatus(resp); err != nil {
		return nil, "", err
	}
	body, err = readAtMost(incomingOf(ctx).Reader(ctx, resp.Body), limit)
	return body, resp.Header.Get("Content-Type"), err
}
