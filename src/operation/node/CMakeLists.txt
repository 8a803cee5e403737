# One node: its journal, arbitration, the reconciler and the meter.
joulepod_folder(
  USES base model inputs operation/activity operation/gpu operation/ledger operation/schedulers
    operation/wire)
