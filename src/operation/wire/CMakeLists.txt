# What agents and the server say to each other, and how they prove who they are.
joulepod_folder(
  USES base model inputs operation/activity operation/gpu operation/ledger operation/schedulers)
