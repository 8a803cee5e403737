# What jobs waste, over a period from the ledger, and right now from the agents' reports.
joulepod_folder(
  USES base operation/activity operation/ledger operation/wire)
