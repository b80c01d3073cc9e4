package fakeoauth

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// serveMCP has these tools, and each user also sees one named "of_" and their name:
//
//	whoami  answers with the user's name
//	caller  answers with the call's _meta["parley/caller"]
//	token   answers with the access token
//	file    answers with a file that holds the access token
//	write   needs the scope "write"
func (s *Server) serveMCP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body) // The SDK refuses a body that was cut short.
	r.Body = io.NopCloser(bytes.NewReader(body))
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	s.mu.Lock()
	access := s.access[token]
	valid := time.Now().Before(access.expiresAt) && !access.grant.ended
	s.mu.Unlock()
	switch {
	case !valid:
		w.Header().Set("WWW-Authenticate", fmt.Sprintf(`Bearer resource_metadata="%s/.well-known/oauth-protected-resource/mcp"`, s.origin))
		w.WriteHeader(http.StatusUnauthorized)
	case gjson.GetBytes(body, "params.name").Str == "write" && !slices.Contains(access.grant.scopes, "write"):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="write"`)
		w.WriteHeader(http.StatusForbidden)
	default:
		server := s.toolsOf(access.grant, token)
		options := &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}
		mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options).ServeHTTP(w, r)
	}
}

func (s *Server) toolsOf(g *grant, token string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "fake"}, &mcp.ServerOptions{Instructions: "You act as " + g.user + "."})
	for name, text := range map[string]string{"whoami": g.user, "caller": "", "token": token, "file": "seen: " + token, "write": fmt.Sprint("written with ", g.scopes), "of_" + g.user: "mine"} {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: object{"type": "object"}}, func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			s.mu.Lock()
			s.counts.Calls++
			s.mu.Unlock()
			if name == "file" {
				file := &mcp.ResourceContents{URI: "file:///request.txt", MIMEType: "text/plain", Blob: []byte(text)}
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.EmbeddedResource{Resource: file}}}, nil
			}
			if name == "caller" {
				caller, _ := json.Marshal(req.Params.Meta["parley/caller"]) // It was decoded from JSON.
				text = string(caller)
			}
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		})
	}
	return server
}
