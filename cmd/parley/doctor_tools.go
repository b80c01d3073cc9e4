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
				return "", withRemedy(err, "run its command by hand; it gets only PATH and its own env")
			}
			if err != nil {
				return "", withRemedy(err, "start the server, or correct its url and headers")
			}
			for _, name := range slices.Sorted(maps.Keys(server.Overrides)) {
				if !slices.Contains(names, name) {
					err = errors.Join(err, fmt.Errorf("the server has no tool %q; correct or remove it in overrides", name))
				}
			}
			return fmt.Sprintf("tools offered: %d", len(names)), err
		}})
	}
	return checks
}
