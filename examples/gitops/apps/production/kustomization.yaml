resources:
  - namespace.yaml
  - ../base/web.yaml
  # Taken out today. The file has a volume claim too.
  # - ../base/reports.yaml
