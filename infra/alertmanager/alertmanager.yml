# While the alert QueueIsLong fires, the rule `backlog` of the pool shop/workers is in force.
# The fleet file gives that pool:  scale: { up: [{ name: backlog, def: 8, mode: ondemand }] }
route:
  receiver: default
  routes:
    - matchers: ['alertname="QueueIsLong"']
      receiver: tidescale
      group_by: [alertname]
      group_wait: 10s
      # How long a further alert, or the end of one, may wait to be sent.
      group_interval: 1m
      # An alert that is not repeated lapses after the rule's `expire`, or else after 5h. Stay well below that.
      repeat_interval: 15m

receivers:
  # Stands for wherever your other alerts go.
  - name: default
  - name: tidescale
    webhook_configs:
      # An alert's labels tidescale_pool and tidescale_rule win over the query.
      - url: https://tidescale.example.com/v1/fleets/shop/alerts?pool=workers&rule=backlog
        send_resolved: true
        http_config:
          authorization:
            # From: tidescale token create alertmanager --role operator --scope shop/workers
            credentials_file: /etc/prometheus/tidescale-token
