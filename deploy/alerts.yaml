# Example rules for Prometheus. They expect the scrape job to be named parley.
# Queues, outboxes and channels are read from the database, so every node reports the same: hence max.
groups:
  - name: parley
    rules:
      - alert: ParleyDown
        expr: up{job="parley"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is down, cannot reach its database, or refuses the scrape's token"
      - alert: ParleyChannelDisconnected
        expr: max by (channel) (parley_channel_connected) == 0 and max by (channel) (parley_channel_stopped) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.channel }} does not reach its platform: see parley status"
      - alert: ParleyPluginRestarting
        expr: max by (channel) (increase(parley_plugin_restarts_total[15m])) > 3
        labels: {severity: warning}
        annotations:
          summary: "The plugin of {{ $labels.channel }} keeps restarting"
      - alert: ParleyTurnsFailing
        expr: sum(rate(parley_turns_total{status="failed"}[10m])) / sum(rate(parley_turns_total[10m])) > 0.1
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "More than one turn in ten fails: run parley doctor"
      - alert: ParleySlowFirstToken
        expr: histogram_quantile(0.95, sum by (model, le) (rate(parley_time_to_first_token_seconds_bucket[10m]))) > 20
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} is slow to begin its answers"
      - alert: ParleyProviderFull
        expr: sum by (provider) (parley_provider_waiting) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Turns keep waiting for a place at {{ $labels.provider }}"
      - alert: ParleyTurnsQueueing
        expr: max(parley_open_turns{state="queued"}) > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Messages come faster than they are answered
      - alert: ParleyOutboxStuck
        expr: max by (channel) (min_over_time(parley_outbox_pending[15m])) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The outbox of {{ $labels.channel }} has not been empty for 15 minutes"
      - alert: ParleyDeliveryFailed
        expr: max by (channel) (delta(parley_outbox_failed[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.channel }} gave up a reply: see its failed deliveries"
      - alert: ParleyReloadRefused
        expr: increase(parley_reloads_total{result="refused"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} refused its configuration file: run parley config check"
