package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
)

func (d *doctor) toolChecks() (checks []check) {
	for _, server := range d.cfg.Tools() {
		checks = append(checks, check{"tools " + server.Name, func(ctx context.Context) (string, error) {
			names, err := d.agents.ProbeTools(ctx, server.Name)
			if err != nil && len(server.Command) > 0 {
				return "", withRemedy(err, "run its command by hand; it gets only its own env, and a few variables such as PATH and HOME")
			}
			if err != nil {
				return "", withRemedy(err, "start the server, or correct its url and headers")
			}
			for _, name := range slices.Sorted(maps.Keys(server.Overrides)) {
				if server.Offers(name) && !slices.Contains(names, name) {
					err = errors.Join(err, fmt.Errorf("the server has no tool %q; correct or remove it in overrides", name))
				}
			}
			for _, pattern := range server.UnmatchedIncludes(names) {
				err = errors.Join(err, fmt.Errorf("the server offers no tool that matches %q; correct or remove it in include", pattern))
			}
			return fmt.Sprintf("tools offered: %d", len(names)), err
		}})
	}
	return checks
}
