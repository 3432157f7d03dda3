about: A required field is dropped in the same change as the move to server-side apply.
setup:
  - kubectl: apply -f -
    stdin: |
      apiVersion: batch/v1
      kind: CronJob
      metadata:
        name: report
      spec:
        schedule: '@daily'
        jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: report, image: 'report:1'}]}}}}
apply: --server-side --field-manager=ci
manifest: |
  apiVersion: batch/v1
  kind: CronJob
  metadata:
    name: report
  spec:
    jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: report, image: 'report:1'}]}}}}
observed: Succeeded with a warning and kept the schedule. The next apply was refused.
should: On spec, the schedule stays only because the step that prunes it is refused, and the next apply will fail.
expect: [{code: field-left-behind, severity: warning, path: .spec.schedule}]
