# Prometheus rules for monitors. List this file under `rule_files`, and scrape the service's /metrics.
groups:
  - name: isopleth-monitors
    rules:
      # Every API machine reports the same state, so `max` leaves one alert for each key.
      - alert: IsoplethOutlier
        expr: max by (team, monitor, key) (isopleth_monitor_alerting) == 1
        labels:
          severity: page
        annotations:
          summary: Monitor {{ $labels.monitor }} found an outlier{{ with $labels.key }} for {{ . }}{{ end }}
          description: The reasons are in /v1/monitors/{{ $labels.monitor }}/history.
      # A monitor that gets no records cannot alert. Set the limit above the slowest monitor's interval.
      - alert: IsoplethMonitorSilent
        expr: time() - max by (team, monitor) (isopleth_monitor_last_record_timestamp_seconds) > 2 * 3600
        labels:
          severity: warning
        annotations:
          summary: Monitor {{ $labels.monitor }} has had no records for two hours
