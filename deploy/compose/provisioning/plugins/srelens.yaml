# Grafana applies this at each start, over what was saved on the settings page.
# To add a model for good, put it here: docs/reference/settings.md has the keys.
apiVersion: 1
apps:
  - type: srelens-app
    org_id: 1
    jsonData:
      storage: {redis_url: "redis://redis:6379"}
      datasources:
        - {uid: mimir, type: prometheus}
        - {uid: loki, type: loki}
        - {uid: tempo, type: tempo}
        - {uid: pyroscope, type: pyroscope}
