# Prometheus rules for the service and its monitors. List this file under `rule_files`, and scrape the service's /metrics.
groups:
  # /readyz stays 200 without the queue, so nothing else tells that jobs are waiting.
  - name: isopleth-service
    rules:
      - alert: IsoplethDatabaseDown
        expr: isopleth_database_up == 0
        for: 2m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.instance }} cannot reach the database"
      - alert: IsoplethBrokerDown
        expr: isopleth_broker_up == 0
        for: 2m
        labels:
          severity: page
        annotations:
          summary: "{{ $labels.instance }} cannot use the queue, so jobs wait"
  - name: isopleth-monitors
    rules:
      # Every API machine reports the same state, so `max` leaves one alert for each key. A failed scrape
      # ends a series at once, and the range keeps that from resolving the page and sending it again.
      - alert: IsoplethOutlier
        expr: max by (team, monitor, key) (max_over_time(isopleth_monitor_alerting[5m])) == 1
        labels:
          severity: page
        annotations:
          summary: Monitor {{ $labels.monitor }} found an outlier{{ with $labels.key }} for {{ . }}{{ end }}
          description: >-
            The reasons are in /v1/monitors/{{ $labels.monitor }}/history?outliers=true{{ with $labels.key }}&key={{ . | urlquery }}{{ end }}
      # Delete the key of a host that is gone for good.
      - alert: IsoplethKeyHasNoData
        expr: max by (team, monitor, key) (max_over_time(isopleth_monitor_no_data[5m])) == 1
        labels:
          severity: warning
        annotations:
          summary: Monitor {{ $labels.monitor }} gets no data{{ with $labels.key }} for {{ . }}{{ end }}
      # A monitor that gets no records cannot alert. Set the limit above the slowest monitor's interval.
      - alert: IsoplethMonitorSilent
        expr: time() - max by (team, monitor) (isopleth_monitor_last_record_timestamp_seconds) > 2 * 3600
        labels:
          severity: warning
        annotations:
          summary: Monitor {{ $labels.monitor }} has had no records for two hours
      # Without the service's series, neither rule above can fire.
      - alert: IsoplethMonitorsAbsent
        expr: absent_over_time(isopleth_monitor_records_total[10m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No monitor is reported; the service is down, is not scraped, or has no monitors
