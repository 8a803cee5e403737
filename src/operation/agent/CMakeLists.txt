# The daemon on each node.
joulepod_folder(
  USES base inputs operation/activity operation/governor operation/ledger operation/node
    operation/schedulers operation/schedulers/local operation/wire)
