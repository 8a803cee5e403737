# `joulepod run`, and what else users ask of a node about their own jobs.
joulepod_folder(
  USES base operation/node operation/schedulers)
