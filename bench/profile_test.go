//go:build peers && linux

package bench

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var profiles = flag.String("profiles", "", "a folder for the gateway's CPU and heap profiles, which cost it a little time")

// profile records the gateway's CPU use for the next seconds, and then its heap, if -profiles is set. The test waits for them at its end.
func (s *target) profile(t *testing.T, seconds int) {
	if *profiles == "" || s.isBaseline {
		return
	}
	name, _, _ := strings.Cut(t.Name(), "/")
	done := make(chan error, 1)
	go func() {
		err := s.download(fmt.Sprint("/debug/pprof/profile?seconds=", seconds), name+".cpu")
		if err == nil {
			err = s.download("/debug/pprof/heap", name+".heap")
		}
		done <- err
	}()
	t.Cleanup(func() { must(t, <-done) })
}

func (s *target) download(path, name string) error {
	request, err := http.NewRequest(http.MethodGet, "http://"+s.Addr+path, nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+s.tokens[0])
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", path, data)
	}
	return os.WriteFile(filepath.Join(*profiles, name), data, 0o600)
}
