package server

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/chat"
	"github.com/parley/parley/server/rest"
	"github.com/parley/parley/store"
)

// markCookie ties a sign-in at a tool server to the browser that began it. Over HTTPS its prefix keeps other hosts from setting it.
const (
	markCookie       = "parley.connect"
	secureMarkCookie = "__Host-" + markCookie
)

// ListConnections lists the tool servers that take an account, and how the caller's stand.
// It serves GET /api/connections.
func (s *Server) ListConnections(c echo.Context) error {
	connections, err := s.deps.Chat.Connections(c.Request().Context(), caller(c))
	if err != nil {
		return err
	}
	return writeList(c, connections, func(connection chat.Connection) rest.Connection {
		view := rest.Connection{ID: connection.Server, Shared: connection.Shared, State: rest.ConnectionState(connection.State)}
		if !connection.ConnectedAt.IsZero() {
			view.ConnectedAt = &connection.ConnectedAt
		}
		return view
	})
}

// CreateConnectLink issues a link that connects an account.
// It serves POST /api/connections/{id}/link.
func (s *Server) CreateConnectLink(c echo.Context, id string) error {
	link, err := s.deps.Chat.NewConnectLink(c.Request().Context(), caller(c), id)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusCreated, rest.ConnectLink{URL: link.URL, ExpiresAt: link.ExpiresAt})
}

// DeleteConnection disconnects an account.
// It serves DELETE /api/connections/{id}.
func (s *Server) DeleteConnection(c echo.Context, id string) error {
	return noContent(c, s.deps.Chat.Disconnect(c.Request().Context(), caller(c), id))
}

// DescribeConnectLink says what a link is for.
// It serves POST /api/connect/describe, without a user's credential.
func (s *Server) DescribeConnectLink(c echo.Context) error {
	var form rest.ConnectToken
	if err := s.readJSON(c, &form); err != nil {
		return err
	}
	invitation, err := s.deps.Chat.DescribeConnectLink(c.Request().Context(), form.Token)
	if err != nil {
		return err
	}
	return c.JSON(http.StatusOK, rest.Invitation{
		Server: invitation.Server, Person: invitation.For, Shared: invitation.Shared, Channel: invitation.Channel,
		UserID: string(invitation.UserID), ExpiresAt: invitation.ExpiresAt,
	})
}

// StartConnecting spends a link, and says where to sign in.
// It serves POST /api/connect/start, without a user's credential.
func (s *Server) StartConnecting(c echo.Context) error {
	var form rest.ConnectToken
	if err := s.readJSON(c, &form); err != nil {
		return err
	}
	browser, err := s.browserOf(c)
	if err != nil {
		return err
	}
	signInURL, mark, err := s.deps.Chat.StartConnecting(c.Request().Context(), form.Token, browser)
	if err != nil {
		return err
	}
	c.SetCookie(&http.Cookie{
		Name: s.markCookieName(c), Value: mark, Path: "/", MaxAge: int(store.ToolLinkTTL.Seconds()),
		HttpOnly: true, Secure: s.isSecure(c.Request()), SameSite: http.SameSiteLaxMode,
	})
	return c.JSON(http.StatusOK, rest.SignInAddress{URL: signInURL})
}

// FinishConnecting stores the account, and answers with a page that says how that went.
// It serves GET /api/connect/callback, without a user's credential.
func (s *Server) FinishConnecting(c echo.Context, params rest.FinishConnectingParams) error {
	browser, err := s.browserOf(c)
	if err != nil {
		return s.showNotConnected(c, err)
	}
	answer := chat.SignInAnswer{State: params.State, Code: params.Code, Issuer: params.Iss, Error: params.Error}
	invitation, err := s.deps.Chat.FinishConnecting(c.Request().Context(), answer, browser)
	if err != nil {
		return s.showNotConnected(c, err)
	}
	return showConnected(c, invitation)
}

func (s *Server) markCookieName(c echo.Context) string {
	if s.isSecure(c.Request()) {
		return secureMarkCookie
	}
	return markCookie
}

// browserOf reads the cookies alone: a token shows nothing of who is at the browser.
func (s *Server) browserOf(c echo.Context) (browser chat.Browser, err error) {
	if cookie, err := c.Cookie(s.markCookieName(c)); err == nil {
		browser.Mark = cookie.Value
	}
	session, err := s.useSession(c)
	if isNoSession(err) {
		return browser, nil
	}
	browser.User = &session.Principal
	return browser, err
}
