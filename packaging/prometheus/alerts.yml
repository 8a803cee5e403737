# The two rules on `up` need scrape jobs named joulepod-server and joulepod-agent.
groups:
  - name: joulepod-server
    rules:
      - alert: JoulepodServerDown
        expr: up{job="joulepod-server"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The server at {{ $labels.instance }} does not answer. Nodes keep their last policy."
      - alert: JoulepodServerProblem
        expr: joulepod_server_problems > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The server has a fault of its own. The console's overview names it."
      - alert: JoulepodBudgetAtRisk
        expr: joulepod_budget_alarms{severity="error"} > 0
        labels: {severity: critical}
        annotations:
          summary: "A power limit may be passed ({{ $labels.kind }}). See joulepod budget."
      - alert: JoulepodBudgetWarning
        expr: joulepod_budget_alarms{severity="warning"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The power budget has a warning ({{ $labels.kind }}). See joulepod budget."
      - alert: JoulepodNodeNotReporting
        expr: joulepod_node_up == 0 unless joulepod_node_asleep == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent of {{ $labels.node }} is not reporting."
      - alert: JoulepodNodeFailedToWake
        expr: joulepod_nodes_failed_to_wake > 0
        labels: {severity: warning}
        annotations:
          summary: "A node did not boot when it was woken. See joulepod sleep."
      - alert: JoulepodNodeOutOfSync
        expr: joulepod_node_in_sync == 0 and joulepod_node_up == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} has not applied its policy. See joulepod profile status --nodes {{ $labels.node }}."
      - alert: JoulepodJobHung
        expr: joulepod_hung_jobs > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "A job's GPUs are busy, but move no data. See joulepod waste --now."
      - alert: JoulepodJobHasStraggler
        expr: joulepod_straggling_jobs > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Heat or a limit holds one of a job's GPUs back. See joulepod waste --now."
      - alert: JoulepodWasteHigh
        expr: >
          sum without (activity) (joulepod_held_gpus{activity=~"idle|empty|hung"})
          > 0.25 * sum without (activity) (joulepod_held_gpus)
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "Over a quarter of the GPUs that jobs hold do no work. See joulepod waste --now."
      - alert: JoulepodAllowanceExceeded
        expr: joulepod_allowance_state{state="exceeded"} == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.account }} has exceeded its {{ $labels.measure }} allowance. See joulepod allowance."
      - alert: JoulepodAllowanceNearlyUsed
        expr: joulepod_allowance_state{state="nearly_used"} == 1
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.account }} has nearly used up its {{ $labels.measure }} allowance. See joulepod allowance."
      - alert: JoulepodAllowanceProjectedOver
        expr: joulepod_allowance_state{state="projected_over"} == 1
        for: 6h
        labels: {severity: info}
        annotations:
          summary: "At its pace, {{ $labels.account }} will exceed its {{ $labels.measure }} allowance. See joulepod allowance."
      - alert: JoulepodAllowanceUnknown
        expr: joulepod_allowance_state{state="unknown"} == 1
        for: 6h
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.measure }} that {{ $labels.account }} has used is unknown. See joulepod allowance."
      - alert: JoulepodSimulatedGpus
        expr: joulepod_simulated == 1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "The server's figures include simulated GPUs."
  - name: joulepod-agent
    rules:
      - alert: JoulepodAgentDown
        # An agent's target is matched to its node by the host's name, without its domain and port.
        expr: >
          up{job="joulepod-agent"} == 0 unless on (instance) (
            label_replace(up{job="joulepod-agent"}, "node", "$1", "instance", "([^.:]+).*")
            and on (node) joulepod_node_asleep == 1)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The agent at {{ $labels.instance }} does not answer."
      # An idle agent looks once a bucket, and a bucket is at most an hour.
      - alert: JoulepodAgentStuck
        expr: time() - joulepod_agent_last_pass_timestamp_seconds > 3600
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The agent at {{ $labels.instance }} has not looked at its GPUs for an hour."
      - alert: JoulepodAgentFailing
        expr: joulepod_agent_failures > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The agent at {{ $labels.instance }} keeps failing. Run joulepod doctor there."
      - alert: JoulepodGpuOutOfSync
        expr: joulepod_gpu_in_sync == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "GPU {{ $labels.gpu }} of {{ $labels.instance }} does not have what it should."
      - alert: JoulepodGpuHeldBelowLimit
        expr: joulepod_gpu_held_from_outside == 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "The BMC or the board holds GPU {{ $labels.gpu }} of {{ $labels.instance }} below its power limit."
