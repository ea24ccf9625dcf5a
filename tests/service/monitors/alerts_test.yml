rule_files: [../../../deploy/alerts.yml]
tests:
  - name: a lost database or queue pages after two minutes
    interval: 1m
    input_series:
      - {series: 'isopleth_database_up{instance="a"}', values: 1 0 0 0}
      - {series: 'isopleth_broker_up{instance="a"}', values: 1 0 0 0}
    alert_rule_test:
      - {eval_time: 2m, alertname: IsoplethDatabaseDown}
      - eval_time: 3m
        alertname: IsoplethDatabaseDown
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations: {summary: a cannot reach the database}
      - eval_time: 3m
        alertname: IsoplethBrokerDown
        exp_alerts:
          - exp_labels: {severity: page, instance: a}
            exp_annotations: {summary: "a cannot use the queue, so jobs wait"}
  - name: a page outlasts a failed scrape, and an outage of the service is reported
    interval: 1m
    input_series:
      - series: isopleth_monitor_alerting{team="t", monitor="m", key="a&b"}
        values: 1 1 stale 1 1 stale
      - series: isopleth_monitor_records_total{team="t", monitor="m"}
        values: 9 9 stale 9 9 stale
    alert_rule_test:
      - eval_time: 2m
        alertname: IsoplethOutlier
        exp_alerts:
          - exp_labels: {severity: page, team: t, monitor: m, key: a&b}
            exp_annotations:
              summary: Monitor m found an outlier for a&b
              description: The reasons are in /v1/monitors/m/history?outliers=true&key=a%26b
      - {eval_time: 10m, alertname: IsoplethOutlier}
      - {eval_time: 10m, alertname: IsoplethMonitorsAbsent}
      - eval_time: 21m
        alertname: IsoplethMonitorsAbsent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No monitor is reported; the service is down, is not scraped, or has no monitors
  - name: a key that stops reporting is a warning
    interval: 1m
    input_series:
      - {series: 'isopleth_monitor_no_data{team="t", monitor="m", key="a"}', values: 1 1 1}
    alert_rule_test:
      - eval_time: 2m
        alertname: IsoplethKeyHasNoData
        exp_alerts:
          - exp_labels: {severity: warning, team: t, monitor: m, key: a}
            exp_annotations: {summary: Monitor m gets no data for a}
