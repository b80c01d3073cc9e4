package sdk

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/parley/parley/wire"
)

const (
	defaultEditInterval   = time.Second
	defaultTypingInterval = 4 * time.Second
	// maxPreviewSource is more text than the first part of a reply can show.
	maxPreviewSource = 64 << 10
	rememberedTurns  = 4096
)

// liveTurns shows typing and previews for the running turns. All of it is best effort.
type liveTurns struct {
	host *Host

	mu      sync.Mutex
	running map[wire.TurnID]*liveTurn
	// past holds the turns that have ended or whose Egress has come: their late events are ignored.
	past *simplelru.LRU[wire.TurnID, *liveTurn]
	// undelivered is the last turn that began at each destination, until it is delivered.
	// A later turn shows no preview before that, since it would stand above the earlier reply.
	undelivered *simplelru.LRU[wire.Target, *liveTurn]
}

type liveTurn struct {
	start wire.Live
	stop  context.CancelFunc
	// done is closed once the turn makes no more calls; previewID may be read after that.
	done      chan struct{}
	previewID string

	// The fields below are under liveTurns.mu.
	text      strings.Builder
	after     *liveTurn
	delivered bool
}

func newLiveTurns(host *Host) *liveTurns {
	past, _ := simplelru.NewLRU[wire.TurnID, *liveTurn](rememberedTurns, nil) // fails only for a size below 1
	owed, _ := simplelru.NewLRU[wire.Target, *liveTurn](rememberedTurns, nil)
	return &liveTurns{host: host, running: map[wire.TurnID]*liveTurn{}, past: past, undelivered: owed}
}

// apply never blocks. Ctx is the connection's, since no end follows on another.
func (l *liveTurns) apply(ctx context.Context, event wire.Live) {
	l.mu.Lock()
	defer l.mu.Unlock()
	turn := l.running[event.TurnID]
	switch {
	case turn == nil:
		if event.Kind == wire.LiveStart && !l.past.Contains(event.TurnID) {
			l.begin(ctx, event)
		}
	case event.Kind == wire.LiveStart:
		turn.text.Reset()
	case event.Kind == wire.LiveText:
		room := maxPreviewSource - turn.text.Len()
		turn.text.WriteString(event.Text[:min(len(event.Text), room)])
	case event.Kind == wire.LiveEnd:
		l.retire(turn)
	}
}

func (l *liveTurns) begin(ctx context.Context, start wire.Live) {
	if l.host.Policy().CheckRoute(start.Route, l.host.manifest.Capabilities.ThreadsAreChats) != nil {
		return
	}
	turn := &liveTurn{start: start, previewID: start.PreviewID, done: make(chan struct{})}
	ctx, turn.stop = context.WithCancel(ctx)
	turn.after, _ = l.undelivered.Get(start.Route.ResponseTarget)
	l.undelivered.Add(start.Route.ResponseTarget, turn)
	l.running[start.TurnID] = turn
	go func() {
		defer close(turn.done)
		l.show(ctx, turn)
		l.mu.Lock()
		defer l.mu.Unlock()
		l.retire(turn)
	}()
}

func (l *liveTurns) retire(turn *liveTurn) {
	turn.stop()
	turn.text.Reset()
	turn.after = nil
	delete(l.running, turn.start.TurnID)
	l.past.Add(turn.start.TurnID, turn)
}

// finish ends a turn's previews, and waits for one that is on its way, so that none overwrites the reply.
// The caller calls delivered once the reply needs no further try.
func (l *liveTurns) finish(id wire.TurnID) (previewID string, delivered func()) {
	l.mu.Lock()
	if turn := l.running[id]; turn != nil {
		l.retire(turn)
	}
	turn, _ := l.past.Get(id)
	l.past.Add(id, turn)
	l.mu.Unlock()
	if turn == nil {
		return "", func() {}
	}
	<-turn.done
	return turn.previewID, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		turn.delivered = true
	}
}

// show lets a call that has begun run to its end, or a created message's ID would be lost.
func (l *liveTurns) show(ctx context.Context, turn *liveTurn) {
	h := l.host
	var typingDue, previewDue <-chan time.Time
	typingInterval := cmp.Or(time.Duration(h.manifest.Limits.TypingIntervalMS)*time.Millisecond, defaultTypingInterval)
	editInterval := cmp.Or(time.Duration(h.manifest.Limits.EditIntervalMS)*time.Millisecond, defaultEditInterval)
	if h.manifest.Capabilities.Typing {
		l.setTyping(turn, true)
		defer l.setTyping(turn, false)
		typingDue = time.After(typingInterval)
	}
	if h.manifest.Capabilities.Streaming {
		previewDue = time.After(editInterval)
	}
	var state previewText
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-typingDue:
			l.setTyping(turn, true)
			typingDue = time.After(typingInterval)
		case <-previewDue:
			previewDue = nil
			if err := l.preview(ctx, turn, &state, editInterval); !isPermanent(err) {
				previewDue = time.After(editInterval)
			}
		}
	}
}

func (l *liveTurns) setTyping(turn *liveTurn, typing bool) {
	h := l.host
	// The reply waits for this call, so it gets little time.
	ctx, cancel := context.WithTimeout(h.life, longestWait)
	defer cancel()
	_, _ = h.paced(ctx, turn.start.Route, func(ctx context.Context, route wire.Route) (string, error) {
		return "", h.channel.(Typer).Typing(ctx, route, typing)
	})
}

// previewText is a turn's preview.
type previewText struct {
	// part is the first part of source, and shown what the platform has.
	source, part, shown string
	// settled says that source overflowed the part and left it as it was. More text would not change it.
	settled bool
}

// update splits the text only if that may give another first part.
func (p *previewText) update(text string, split func(string) []string) {
	if text == p.source || (p.settled && strings.HasPrefix(text, p.source)) {
		return
	}
	parts := split(text)
	p.source = text
	p.settled = len(parts) > 1 && parts[0] == p.part
	p.part = ""
	if len(parts) > 0 {
		p.part = parts[0]
	}
}

func (l *liveTurns) preview(ctx context.Context, turn *liveTurn, state *previewText, interval time.Duration) error {
	h := l.host
	previewer := l.host.channel.(Previewer)
	start := turn.start
	l.mu.Lock()
	text := turn.text.String()
	inOrder := turn.after == nil || turn.after.delivered
	l.mu.Unlock()
	if !inOrder {
		return nil
	}
	state.update(text, previewer.Split)
	if state.part == "" || state.part == state.shown || !h.pace.mayEdit(start.Route.ResponseTarget.ChannelID, interval) {
		return nil
	}
	if turn.previewID == "" && state.shown == "" {
		if err := l.awaitGateway(ctx, start.TurnID); err != nil {
			return err
		}
	}
	release, err := h.pace.take(ctx, start.Route.ResponseTarget)
	if err != nil {
		return err
	}
	defer release()
	id, err := h.paced(h.life, start.Route, func(ctx context.Context, route wire.Route) (string, error) {
		// The key differs from the reply's, or a platform would answer the reply with the preview that it has.
		return previewer.Preview(ctx, Part{
			Route: route, Text: state.part, ReplyToID: start.ReplyToID, EditID: turn.previewID, Key: previewKey(start.TurnID),
		})
	})
	if err != nil {
		return err
	}
	state.shown = state.part
	if turn.previewID == "" && id != "" {
		turn.previewID = id
		go l.record(wire.Preview{TurnID: start.TurnID, PreviewID: id})
	}
	return nil
}

// awaitGateway returns once the gateway is able to record a preview. One that was posted while the gateway is frozen, or has
// no database, would stay in the chat for good if this process then lost the channel.
func (l *liveTurns) awaitGateway(ctx context.Context, turn wire.TurnID) error {
	// An older gateway refuses the question, which also shows that it is there.
	_ = l.host.gateway.call(ctx, wire.EventPluginPreview, wire.Preview{TurnID: turn}, nil)
	return ctx.Err()
}

// record repeats a preview's ID until the gateway has it. It outlasts the turn, whose reply may be left to another process.
func (l *liveTurns) record(preview wire.Preview) {
	_ = l.host.gateway.call(l.host.life, wire.EventPluginPreview, preview, nil) // After a refusal this process still has the ID.
}
