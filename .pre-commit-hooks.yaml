# It runs the applylens that is installed, because npm cannot build a global package from git.
- id: applylens
  name: Apply Lens
  description: Predicts what applying the staged changes would do to the cluster.
  language: system
  entry: applylens check --base HEAD
  # A deleted file, a template or a ConfigMap's source is a change too, so no list of files would do.
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
