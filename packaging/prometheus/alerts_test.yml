# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: Only joulepod's own targets count, and only after five minutes
    interval: 1m
    input_series:
      - {series: 'up{job="joulepod-server",instance="head"}', values: 1 0x10}
      - {series: 'up{job="joulepod-agent",instance="dgx001"}', values: 1 0x10}
      - {series: 'up{job="other",instance="head"}', values: 0x11}
    alert_rule_test:
      - {alertname: JoulepodServerDown, eval_time: 5m}
      - alertname: JoulepodServerDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: "critical", job: "joulepod-server", instance: "head"}
            exp_annotations: {summary: "The server at head does not answer. Nodes keep their last policy."}
      - {alertname: JoulepodAgentDown, eval_time: 5m}
      - alertname: JoulepodAgentDown
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: "warning", job: "joulepod-agent", instance: "dgx001"}
            exp_annotations: {summary: "The agent at dgx001 does not answer."}

  - name: A silent node is not also out of sync, and a short wait is no fault
    interval: 1m
    input_series:
      - {series: 'joulepod_node_up{node="dgx001"}', values: 0x20}
      - {series: 'joulepod_node_in_sync{node="dgx001"}', values: 0x20}
      - {series: 'joulepod_node_up{node="dgx002"}', values: 1x20}
      - {series: 'joulepod_node_in_sync{node="dgx002"}', values: 0x20}
      - {series: 'joulepod_node_up{node="dgx003"}', values: 1x20}
      - {series: 'joulepod_node_in_sync{node="dgx003"}', values: 0x3 1x16}
    alert_rule_test:
      - alertname: JoulepodNodeNotReporting
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: "warning", node: "dgx001"}
            exp_annotations: {summary: "The agent of dgx001 is not reporting."}
      - {alertname: JoulepodNodeOutOfSync, eval_time: 3m}
      - alertname: JoulepodNodeOutOfSync
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: "warning", node: "dgx002"}
            exp_annotations: {summary: "dgx002 has not applied its policy. See joulepod profile status --nodes dgx002."}

  - name: A sleeping node is no fault, and one that fails to wake is
    interval: 1m
    input_series:
      - {series: 'joulepod_node_up{node="dgx001"}', values: 0x20}
      - {series: 'up{job="joulepod-agent",instance="dgx001.pod:9583"}', values: 0x20}
      - {series: 'joulepod_node_asleep{node="dgx001"}', values: 1x10 0x9}
      - {series: 'joulepod_nodes_failed_to_wake', values: 0x10 1x9}
    alert_rule_test:
      - {alertname: JoulepodNodeNotReporting, eval_time: 10m}
      - {alertname: JoulepodAgentDown, eval_time: 10m}
      - {alertname: JoulepodNodeFailedToWake, eval_time: 10m}
      - alertname: JoulepodNodeFailedToWake
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: "warning"}
            exp_annotations: {summary: "A node did not boot when it was woken. See joulepod sleep."}

  - name: The server's own faults
    interval: 1m
    input_series:
      - {series: 'joulepod_server_problems', values: 1x20 0x5}
      - {series: 'joulepod_simulated', values: 1x20 0x5}
    alert_rule_test:
      - alertname: JoulepodServerProblem
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: "warning"}
            exp_annotations: {summary: "The server has a fault of its own. The console's overview names it."}
      - {alertname: JoulepodServerProblem, eval_time: 22m}
      - alertname: JoulepodSimulatedGpus
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: "info"}
            exp_annotations: {summary: "The server's figures include simulated GPUs."}
      - {alertname: JoulepodSimulatedGpus, eval_time: 22m}

  - name: An idle agent that looks once an hour is not stuck
    interval: 1m
    input_series:
      - {series: 'joulepod_agent_last_pass_timestamp_seconds{instance="dgx001"}', values: 0x80}
      - {series: 'joulepod_agent_last_pass_timestamp_seconds{instance="dgx002"}', values: 0x60 3600x19}
    alert_rule_test:
      - {alertname: JoulepodAgentStuck, eval_time: 60m}
      - alertname: JoulepodAgentStuck
        eval_time: 75m
        exp_alerts:
          - exp_labels: {severity: "warning", instance: "dgx001"}
            exp_annotations: {summary: "The agent at dgx001 has not looked at its GPUs for an hour."}

  - name: GPUs
    interval: 1m
    input_series:
      - {series: 'joulepod_agent_failures{instance="dgx001"}', values: 1x40}
      - {series: 'joulepod_agent_failures{instance="dgx002"}', values: 0x40}
      - {series: 'joulepod_gpu_in_sync{instance="dgx001",gpu="0"}', values: 0x40}
      - {series: 'joulepod_gpu_in_sync{instance="dgx001",gpu="1"}', values: 1x40}
      - {series: 'joulepod_gpu_held_from_outside{instance="dgx001",gpu="0"}', values: 0x40}
      - {series: 'joulepod_gpu_held_from_outside{instance="dgx001",gpu="1"}', values: 1x40}
    alert_rule_test:
      - alertname: JoulepodAgentFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: "warning", instance: "dgx001"}
            exp_annotations: {summary: "The agent at dgx001 keeps failing. Run joulepod doctor there."}
      - alertname: JoulepodGpuOutOfSync
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: "warning", instance: "dgx001", gpu: "0"}
            exp_annotations: {summary: "GPU 0 of dgx001 does not have what it should."}
      - {alertname: JoulepodGpuHeldBelowLimit, eval_time: 29m}
      - alertname: JoulepodGpuHeldBelowLimit
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: "info", instance: "dgx001", gpu: "1"}
            exp_annotations: {summary: "The BMC or the board holds GPU 1 of dgx001 below its power limit."}

  - name: The budget
    interval: 1m
    input_series:
      - {series: 'joulepod_budget_alarms{kind="unconfirmed",severity="error"}', values: 0 1x20}
      - {series: 'joulepod_budget_alarms{kind="uncapped",severity="warning"}', values: 1x20}
    alert_rule_test:
      - {alertname: JoulepodBudgetAtRisk, eval_time: 0m}
      - alertname: JoulepodBudgetAtRisk
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: "critical", kind: "unconfirmed"}
            exp_annotations: {summary: "A power limit may be passed (unconfirmed). See joulepod budget."}
      - alertname: JoulepodBudgetWarning
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: "warning", kind: "uncapped"}
            exp_annotations: {summary: "The power budget has a warning (uncapped). See joulepod budget."}

  - name: Waste, of which unknown activity is no part
    interval: 1m
    input_series:
      - {series: 'joulepod_hung_jobs', values: 1x20}
      - {series: 'joulepod_straggling_jobs', values: 1x40}
      - {series: 'joulepod_held_gpus{instance="a",activity="working"}', values: 70x70}
      - {series: 'joulepod_held_gpus{instance="a",activity="idle"}', values: 10x70}
      - {series: 'joulepod_held_gpus{instance="a",activity="empty"}', values: 20x70}
      - {series: 'joulepod_held_gpus{instance="b",activity="idle"}', values: 10x70}
      - {series: 'joulepod_held_gpus{instance="b",activity="unknown"}', values: 90x70}
    alert_rule_test:
      - {alertname: JoulepodJobHung, eval_time: 9m}
      - alertname: JoulepodJobHung
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: "warning"}
            exp_annotations: {summary: "A job's GPUs are busy, but move no data. See joulepod waste --now."}
      - alertname: JoulepodJobHasStraggler
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: "warning"}
            exp_annotations: {summary: "Heat or a limit holds one of a job's GPUs back. See joulepod waste --now."}
      - alertname: JoulepodWasteHigh
        eval_time: 60m
        exp_alerts:
          - exp_labels: {severity: "info", instance: "a"}
            exp_annotations: {summary: "Over a quarter of the GPUs that jobs hold do no work. See joulepod waste --now."}

  - name: An allowance's use alerts at once, and its pace only when it lasts
    interval: 1m
    input_series:
      - {series: 'joulepod_allowance_state{account="vision",measure="energy",state="nearly_used"}', values: 1x9 0x400}
      - {series: 'joulepod_allowance_state{account="vision",measure="energy",state="exceeded"}', values: 0x9 1x400}
      - {series: 'joulepod_allowance_state{account="speech",measure="energy",state="projected_over"}', values: 1x400}
      - {series: 'joulepod_allowance_state{account="burst",measure="energy",state="projected_over"}', values: 1x60 0x340}
      - {series: 'joulepod_allowance_state{account="quiet",measure="energy",state="within"}', values: 1x400}
      - {series: 'joulepod_allowance_state{account="new",measure="energy",state="unknown"}', values: 1x400}
    alert_rule_test:
      - {alertname: JoulepodAllowanceExceeded, eval_time: 9m}
      - alertname: JoulepodAllowanceNearlyUsed
        eval_time: 9m
        exp_alerts:
          - exp_labels: {severity: "info", account: "vision", measure: "energy", state: "nearly_used"}
            exp_annotations: {summary: "vision has nearly used up its energy allowance. See joulepod allowance."}
      - {alertname: JoulepodAllowanceNearlyUsed, eval_time: 10m}
      - alertname: JoulepodAllowanceExceeded
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: "warning", account: "vision", measure: "energy", state: "exceeded"}
            exp_annotations: {summary: "vision has exceeded its energy allowance. See joulepod allowance."}
      - {alertname: JoulepodAllowanceProjectedOver, eval_time: 5h}
      - alertname: JoulepodAllowanceProjectedOver
        eval_time: 6h
        exp_alerts:
          - exp_labels: {severity: "info", account: "speech", measure: "energy", state: "projected_over"}
            exp_annotations: {summary: "At its pace, speech will exceed its energy allowance. See joulepod allowance."}
      - alertname: JoulepodAllowanceUnknown
        eval_time: 6h
        exp_alerts:
          - exp_labels: {severity: "warning", account: "new", measure: "energy", state: "unknown"}
            exp_annotations: {summary: "The energy that new has used is unknown. See joulepod allowance."}
