# Finds and follows each job's best setting within its slowdown limit, and measures what that saves.
joulepod_folder(
  USES base model inputs operation/activity operation/gpu operation/ledger operation/node
    operation/wire)
