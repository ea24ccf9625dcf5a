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
      # An alert has its key's own labels, whatever the scrape's `honor_labels`. Every API machine reports the
      # same state, so `max without` leaves one alert for each key. If those machines differ in more labels than
      # `instance`, add them to its inner list. The last line keeps a page open for five minutes of failed scrapes.
      - alert: IsoplethOutlier
        expr: |-
          max without (key_instance, key_job) (
            label_replace(label_replace(
              max without (instance, job, exported_instance, exported_job) (max_over_time(isopleth_monitor_alerting[5m])),
            "instance", "$1", "key_instance", "(.*)"), "job", "$1", "key_job", "(.*)")
          )
          and on (team, monitor, key) (
            isopleth_monitor_alerting
            or (ALERTS{alertname="IsoplethOutlier"} unless on (team, monitor) isopleth_monitor_records_total)
          )
        labels:
          severity: page
        annotations:
          summary: >-
            Monitor {{ $labels.monitor }} found an outlier{{ with $labels.key }} for {{ . }}{{ end }}
            {{- $key := printf "team=%q, monitor=%q, key=%q" $labels.team $labels.monitor $labels.key }}
            {{- range printf "max by (field) (last_over_time(isopleth_monitor_alert_value{%s}[5m]))" $key | query | sortByLabel "field" }}.
            {{ .Labels.field }} is {{ printf "%.6g" .Value }}
            {{- with printf "last_over_time(isopleth_monitor_alert_expected{%s, field=%q}[5m])" $key .Labels.field | query }},
            expected {{ . | first | value | printf "%.6g" }}{{ end }}{{ end }}
          description: >-
            The reasons are in /v1/monitors/{{ $labels.monitor }}/history?outliers=true{{ with $labels.key }}&key={{ . | urlquery }}{{ end }}
          link: &link >-
            {{ with query "last_over_time(isopleth_explorer_info[5m])" }}{{ . | sortByLabel "url" | first | label "url" }}{{ end -}}
            /#monitors/{{ $labels.monitor | urlquery | reReplaceAll "[+]" "%20" }}
            {{- with $labels.key }}/{{ . | urlquery | reReplaceAll "[+]" "%20" }}{{ end }}
      # Delete the key of a host that is gone for good.
      - alert: IsoplethKeyHasNoData
        expr: |-
          max without (key_instance, key_job) (
            label_replace(label_replace(
              max without (instance, job, exported_instance, exported_job) (max_over_time(isopleth_monitor_no_data[5m])),
            "instance", "$1", "key_instance", "(.*)"), "job", "$1", "key_job", "(.*)")
          )
          and on (team, monitor, key) (
            isopleth_monitor_no_data
            or (ALERTS{alertname="IsoplethKeyHasNoData"} unless on (team, monitor) isopleth_monitor_records_total)
          )
        labels:
          severity: page
        annotations:
          summary: Monitor {{ $labels.monitor }} gets no data{{ with $labels.key }} for {{ . }}{{ end }}
          link: *link
      # No worker runs its query, or its backfill is slow. The steps that it misses are judged later.
      - alert: IsoplethQueryBehind
        expr: max by (team, monitor) (isopleth_monitor_query_lag_seconds and isopleth_monitor_query_up == 1) > 15 * 60
        labels:
          severity: warning
        annotations:
          summary: Monitor {{ $labels.monitor }} is {{ $value | humanizeDuration }} behind, and cannot alert
      - alert: IsoplethQueryFailing
        expr: max by (team, monitor) (isopleth_monitor_query_up) == 0
        for: 5m
        labels:
          severity: page
        annotations:
          summary: The query of monitor {{ $labels.monitor }} fails, so it cannot alert
          description: The cause is under `polling` in /v1/monitors/{{ $labels.monitor }}
      # A monitor that gets no records cannot alert. Set the limit above the slowest monitor's interval.
      - alert: IsoplethMonitorSilent
        expr: time() - max by (team, monitor) (isopleth_monitor_last_record_timestamp_seconds) > 2 * 3600
        labels:
          severity: warning
        annotations:
          summary: Monitor {{ $labels.monitor }} has had no records for two hours
      # Without the service's series, no rule above can fire.
      - alert: IsoplethMonitorsAbsent
        expr: absent_over_time(isopleth_monitor_records_total[10m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: No monitor is reported; the service is down, is not scraped, or has no monitors
