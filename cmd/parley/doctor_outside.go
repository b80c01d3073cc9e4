package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/parley/parley/config"
	"github.com/parley/parley/internal/origin"
)

// outsideChecks send no turn, since an outside agent may act on whatever it is sent.
func (d *doctor) outsideChecks() (checks []check) {
	for _, entry := range d.cfg.Agents() {
		if entry.Outside == nil {
			continue
		}
		checks = append(checks, check{"agent " + entry.ID, func(ctx context.Context) (string, error) { return d.checkOutside(ctx, entry) }})
		if entry.Kind() == config.AgentACP {
			checks = append(checks,
				check{"access " + entry.ID, func(context.Context) (string, error) { return checkAccess(d.cfg, entry) }},
				check{"folder " + entry.ID, func(context.Context) (string, error) { return checkWorkingFolder(d.cfg, entry) }})
		}
		if missesFileLinks(d.cfg, entry) {
			checks = append(checks, check{"file links " + entry.ID, func(context.Context) (string, error) {
				return "", warning(fmt.Sprintf("it is on another host, and links to people's files would name %s; set server.public_url to an address that it can reach",
					d.cfg.Server().BaseURL()))
			}})
		}
	}
	return checks
}

func (d *doctor) checkOutside(ctx context.Context, entry config.Agent) (string, error) {
	found, err := d.agents.CheckOutside(ctx, entry)
	switch {
	case err == nil:
		return found, nil
	case entry.Kind() == config.AgentACP:
		return "", withRemedy(err, programRemedy(entry.Outside))
	}
	return "", withRemedy(err, serverRemedy(err))
}

func programRemedy(agent *config.Outside) string {
	if info, err := os.Stat(agent.Dir); err != nil || !info.IsDir() {
		return "make that folder, or correct dir"
	}
	if err := findProgram(agent.Command[0], agent.Dir); err != nil {
		return "install the program, or give its whole path"
	}
	return fmt.Sprintf("run its command by hand in %s: it must speak ACP on stdio, and gets only its own env, and a few variables such as PATH and HOME", agent.Dir)
}

func serverRemedy(err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "give it a valid certificate for that host, or add its authority to those that this machine trusts"
	}
	if _, unconnected := errors.AsType[*net.OpError](err); unconnected {
		return "start the agent, or correct its url"
	}
	return "check that the agent is well, and its kind, url and headers"
}

func checkWorkingFolder(cfg config.Config, entry config.Agent) (string, error) {
	dir := entry.Outside.Dir
	if held := gatewayFilesIn(cfg, dir); held != "" {
		return "", warning(fmt.Sprintf("it works in %s, which holds %s, and may read and change what is there without asking; set dir to a folder of its own", dir, held))
	}
	return dir + " holds neither the configuration nor the data folder", nil
}

// gatewayFilesIn names what a folder holds of the gateway's own, at any depth. It is empty if that is nothing.
func gatewayFilesIn(cfg config.Config, dir string) string {
	var held []string
	if cfg.Path() != "" && holds(dir, cfg.Path()) {
		held = append(held, "the configuration")
	}
	if holds(dir, cfg.Storage().Dir) {
		held = append(held, "the data folder")
	}
	return strings.Join(held, " and ")
}

// holds reports whether path is dir or lies below it, as they are written or as their links lead.
func holds(dir, path string) bool {
	below := func(dir, path string) bool {
		relative, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(relative)
	}
	return below(dir, path) || below(followLinks(dir), followLinks(path))
}

// followLinks resolves as much of a path as exists.
func followLinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(followLinks(parent), filepath.Base(path))
	}
	return path
}

// missesFileLinks is only for the kinds that get links: http for every file, and a2a for a large one.
func missesFileLinks(cfg config.Config, entry config.Agent) bool {
	getsLinks := entry.Kind() == config.AgentHTTP || entry.Kind() == config.AgentA2A
	return getsLinks && cfg.Server().PublicURL == "" && isThisHost(cfg.Server().BaseURL()) && !isThisHost(entry.Outside.URL)
}

func isThisHost(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (origin.IsLoopback(u) || net.ParseIP(u.Hostname()).IsUnspecified())
}
