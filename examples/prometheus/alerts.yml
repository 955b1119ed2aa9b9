# Alerts on the file that `hccl-diag watch --prometheus` keeps. Add this file to Prometheus's rule_files.
groups:
  - name: hccl-diag
    rules:
      - alert: JobHung
        expr: hccl_diag_verdict{verdict=~"hang|mismatch"} == 1
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.capture }}: {{ $labels.verdict }}"
          description: Take a snapshot on every host before the job is restarted, and run hccl-diag hang.

      - alert: RankBlamed
        expr: hccl_diag_culprit == 1
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.capture }}: rank {{ $labels.rank }} on {{ $labels.host }}: {{ $labels.state }}"

      # With launch-only data, a job that hangs on its cards has no culprit, but it does stop making calls.
      - alert: JobMakesNoCalls
        expr: >
          rate(hccl_diag_calls_total[10m]) == 0
          and on (instance, capture) hccl_diag_ranks{state=~"idle|waiting"} > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: "{{ $labels.capture }}: no rank has made a call for 15 minutes"

      - alert: RanksOutOfSight
        expr: hccl_diag_ranks{state=~"dead|silent|missing"} > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.capture }}: {{ $value }} ranks are {{ $labels.state }}"

      - alert: JobKeepsRestarting
        expr: delta(hccl_diag_attempt[1h]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.capture }}: three or more starts in an hour"

      - alert: CaptureLeftOff
        expr: hccl_diag_ranks_not_capturing > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.capture }}: {{ $value }} ranks have captured nothing for an hour"

      - alert: CaptureLosesEvents
        expr: increase(hccl_diag_lost_events_total[10m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.capture }}: events are being lost; the disk may be full or slow"

      - alert: WatchStopped
        expr: time() - hccl_diag_last_look_timestamp_seconds > 300
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.capture }}: hccl-diag watch has not written for 5 minutes"
