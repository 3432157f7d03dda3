# Without this rule, Apply Lens would read the cluster of your current kubectl context.
rules:
  - files: "*.yaml"
    flags: --snapshot cluster.snapshot.json
