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
              link: /#monitors/m/a%26b
      - {eval_time: 10m, alertname: IsoplethOutlier}
      - {eval_time: 10m, alertname: IsoplethMonitorsAbsent}
      - eval_time: 21m
        alertname: IsoplethMonitorsAbsent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No monitor is reported; the service is down, is not scraped, or has no monitors
  - name: a key that stops reporting pages
    interval: 1m
    input_series:
      - {series: 'isopleth_monitor_no_data{team="t", monitor="m", key="a"}', values: 1 1 1}
    alert_rule_test:
      - eval_time: 2m
        alertname: IsoplethKeyHasNoData
        exp_alerts:
          - exp_labels: {severity: page, team: t, monitor: m, key: a}
            exp_annotations: {summary: Monitor m gets no data for a, link: /#monitors/m/a}
  - name: two machines scraped without honor_labels give one page, with the key's labels, which ends with the episode
    interval: 1m
    input_series:
      - series: >-
          isopleth_monitor_alerting{instance="api-1", job="isopleth", exported_instance="web", key_instance="web",
          zone="z", team="t", monitor="m n", key="a \"b\"/+"}
        values: 1 1 stale
      - series: >-
          isopleth_monitor_alerting{instance="api-2", job="isopleth", exported_instance="web", key_instance="web",
          zone="z", team="t", monitor="m n", key="a \"b\"/+"}
        values: 1 1 stale
      - {series: 'isopleth_monitor_alert_value{team="t", monitor="m n", key="a \"b\"/+", field="ms"}', values: 240 240}
      - {series: 'isopleth_monitor_alert_expected{team="t", monitor="m n", key="a \"b\"/+", field="ms"}', values: 98.6 98.6}
      - {series: 'isopleth_monitor_alert_value{team="t", monitor="m n", key="a \"b\"/+", field="cpu"}', values: 1 1}
      - {series: 'isopleth_monitor_alert_value{team="u", monitor="m n", key="a \"b\"/+", field="ms"}', values: 999 999}
      - {series: 'isopleth_monitor_records_total{team="t", monitor="m n"}', values: 9 9 9 stale}
      - {series: 'isopleth_explorer_info{url="https://example.com/isopleth"}', values: 1 1 1}
    alert_rule_test:
      - eval_time: 1m
        alertname: IsoplethOutlier
        exp_alerts:
          - exp_labels: {severity: page, team: t, monitor: m n, key: a "b"/+, instance: web, zone: z}
            exp_annotations:
              summary: Monitor m n found an outlier for a "b"/+. cpu is 1. ms is 240, expected 98.6
              description: The reasons are in /v1/monitors/m n/history?outliers=true&key=a+%22b%22%2F%2B
              link: https://example.com/isopleth/#monitors/m%20n/a%20%22b%22%2F%2B
      - {eval_time: 2m, alertname: IsoplethOutlier}
      # A scrape that fails does not bring it back.
      - {eval_time: 3m, alertname: IsoplethOutlier}
  - name: a query that fails pages, and one that is not run is a warning
    interval: 1m
    input_series:
      - {series: 'isopleth_monitor_query_up{team="t", monitor="failing"}', values: 0+0x20}
      - {series: 'isopleth_monitor_query_up{team="t", monitor="idle"}', values: 1+0x20}
      - {series: 'isopleth_monitor_query_lag_seconds{team="t", monitor="failing"}', values: 0+60x20}
      - {series: 'isopleth_monitor_query_lag_seconds{team="t", monitor="idle"}', values: 0+60x20}
    alert_rule_test:
      - {eval_time: 4m, alertname: IsoplethQueryFailing}
      - eval_time: 5m
        alertname: IsoplethQueryFailing
        exp_alerts:
          - exp_labels: {severity: page, team: t, monitor: failing}
            exp_annotations:
              summary: The query of monitor failing fails, so it cannot alert
              description: The cause is under `polling` in /v1/monitors/failing
      - eval_time: 16m
        alertname: IsoplethQueryBehind
        exp_alerts:
          - exp_labels: {severity: warning, team: t, monitor: idle}
            exp_annotations: {summary: "Monitor idle is 16m 0s behind, and cannot alert"}
