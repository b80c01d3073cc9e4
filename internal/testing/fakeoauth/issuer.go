package fakeoauth

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

type authorization struct {
	grant               *grant
	challenge, redirect string
}

func (s *Server) describeResource(w http.ResponseWriter, _ *http.Request) {
	answer(w, http.StatusOK, object{"resource": s.URL(), "authorization_servers": []string{s.origin + "/"}, "scopes_supported": []string{"read"}})
}

func (s *Server) describeIssuer(w http.ResponseWriter, _ *http.Request) {
	metadata := object{
		"issuer": s.origin + "/", "authorization_endpoint": s.origin + "/authorize", "token_endpoint": s.origin + "/token",
		"revocation_endpoint": s.origin + "/revoke", "response_types_supported": []string{"code"}, "code_challenge_methods_supported": []string{"S256"},
		"token_endpoint_auth_methods_supported": []string{"none", "client_secret_basic"}, "authorization_response_iss_parameter_supported": true,
	}
	if !s.settings.NoRegistration {
		metadata["registration_endpoint"] = s.origin + "/register"
	}
	answer(w, http.StatusOK, metadata)
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var asked struct {
		Redirects []string `json:"redirect_uris"`
	}
	if json.NewDecoder(r.Body).Decode(&asked) != nil || len(asked.Redirects) != 1 || s.settings.NoRegistration {
		refuse(w, "invalid_client_metadata")
		return
	}
	id := rand.Text()
	s.clients[id] = asked.Redirects[0]
	s.counts.Registrations++
	answer(w, http.StatusCreated, object{"client_id": id, "redirect_uris": asked.Redirects, "token_endpoint_auth_method": "none"})
}

// authorize signs in the user whom the parameter "as" names. With "as=nobody" they decline, and with no name it shows a page.
func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	client := query.Get("client_id")
	redirect := query.Get("redirect_uri")
	back := url.Values{"state": {query.Get("state")}, "iss": {s.origin + "/"}}
	switch {
	case redirect == "" || (s.clients[client] != redirect && client != KnownClient):
		refuse(w, "invalid_client")
		return
	case query.Get("response_type") != "code" || query.Get("code_challenge_method") != "S256" || query.Get("resource") != s.URL():
		back.Set("error", "invalid_request")
	case query.Get("as") == "":
		w.Header().Set("Content-Type", "text/html")
		_, _ = fmt.Fprintf(w, `<a href="?%s&amp;as=ada">Allow</a>`, html.EscapeString(r.URL.RawQuery))
		return
	case query.Get("as") == "nobody":
		back.Set("error", "access_denied")
	default:
		back.Set("code", rand.Text())
		granted := &grant{user: query.Get("as"), client: client, scopes: strings.Fields(query.Get("scope"))}
		s.codes[back.Get("code")] = authorization{grant: granted, challenge: query.Get("code_challenge"), redirect: redirect}
	}
	http.Redirect(w, r, redirect+"?"+back.Encode(), http.StatusFound)
}

// clientOf is empty unless the request proves a client.
func (s *Server) clientOf(r *http.Request) string {
	if id, secret, _ := r.BasicAuth(); id == KnownClient && secret == KnownSecret {
		return id
	}
	if id := r.PostFormValue("client_id"); s.clients[id] != "" {
		return id
	}
	return ""
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	client := s.clientOf(r)
	switch kind := r.PostFormValue("grant_type"); {
	case s.settings.TokensDown:
		w.WriteHeader(http.StatusServiceUnavailable)
	case client == "":
		refuse(w, "invalid_client")
	case r.PostFormValue("resource") != s.URL():
		refuse(w, "invalid_target")
	case kind == "authorization_code":
		s.issue(w, client, s.spendCode(r))
	case kind == "refresh_token":
		s.issue(w, client, s.spendRefreshToken(r.PostFormValue("refresh_token")))
	default:
		refuse(w, "unsupported_grant_type")
	}
}

func (s *Server) spendCode(r *http.Request) *grant {
	given := s.codes[r.PostFormValue("code")]
	delete(s.codes, r.PostFormValue("code"))
	if given.challenge != oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) || given.redirect != r.PostFormValue("redirect_uri") {
		return nil
	}
	return given.grant
}

func (s *Server) spendRefreshToken(token string) *grant {
	g := s.refresh[token]
	if g != nil && g.current != token {
		g.ended = true
	}
	if g != nil && !g.ended {
		s.counts.Refreshes++
	}
	return g
}

func (s *Server) issue(w http.ResponseWriter, client string, g *grant) {
	if g == nil || g.ended || g.client != client {
		refuse(w, "invalid_grant")
		return
	}
	token := rand.Text()
	s.access[token] = accessToken{grant: g, expiresAt: time.Now().Add(s.settings.TokenLifetime)}
	body := object{"access_token": token, "token_type": "Bearer", "expires_in": int(s.settings.TokenLifetime.Seconds())}
	if !s.settings.NoRefresh {
		g.current = rand.Text()
		s.refresh[g.current] = g
		body["refresh_token"] = g.current
	}
	answer(w, http.StatusOK, body)
}

func (s *Server) revoke(w http.ResponseWriter, r *http.Request) {
	client := s.clientOf(r)
	if client == "" {
		refuse(w, "invalid_client")
		return
	}
	if g := s.refresh[r.PostFormValue("token")]; g != nil && g.client == client {
		g.ended = true
		s.counts.Revocations++
	}
}
