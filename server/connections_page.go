package server

import (
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/parley/parley/auth"
	"github.com/parley/parley/chat"
)

// outcomePage is written by the gateway and not by the console, so that no address can make it claim what did not happen.
// Its addresses are relative, for a gateway below a path. It is no html/template, which would add 20 MB to the binary
// by keeping the linker from dropping unused methods.
const outcomePage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>%[1]s · Parley</title>
<link rel="icon" href="../../console/icon.svg">
<link rel="stylesheet" href="../../console/console.css">
<main class="gate"><div>
<img src="../../console/icon.svg" alt="" width="48" height="48">
<h1>%[1]s</h1>
<p class="lead">%[2]s</p>
%[3]s
</div></main>
</html>
`

type outcome struct {
	Title, Text    string
	LinksToConsole bool
}

func showConnected(c echo.Context, invitation chat.Invitation) error {
	text := fmt.Sprintf("Agents can now use this account at %s in the private conversations of %s. You may close this page.", invitation.Server, invitation.For)
	if invitation.Shared {
		text = fmt.Sprintf("Agents can now use this account at %s for everyone. You may close this page.", invitation.Server)
	}
	return showOutcome(c, http.StatusOK, outcome{Title: "Connected", Text: text, LinksToConsole: invitation.UserID != ""})
}

func (s *Server) showNotConnected(c echo.Context, err error) error {
	s.deps.Auth.Audit.Refused(c.Request().Context(), auth.Subject{}, s.clientIP(c.Request()), routeOf(c), err)
	told := s.explain(err, routeOf(c))
	text := strings.ToUpper(told.Message[:1]) + told.Message[1:] + "."
	return showOutcome(c, told.Code.HTTPStatus(), outcome{Title: "Nothing new was connected", Text: text, LinksToConsole: sessionCookie(c.Request()) != ""})
}

func showOutcome(c echo.Context, status int, o outcome) error {
	link := ""
	if o.LinksToConsole {
		link = `<a class="button primary" href="../../#/account">Back to Parley</a>`
	}
	header := c.Response().Header()
	header.Set(echo.HeaderContentSecurityPolicy, consolePolicy)
	// The page's address holds the code.
	header.Set(echo.HeaderReferrerPolicy, "no-referrer")
	return c.HTML(status, fmt.Sprintf(outcomePage, html.EscapeString(o.Title), html.EscapeString(o.Text), link))
}
