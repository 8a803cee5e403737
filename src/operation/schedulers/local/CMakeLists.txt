# `joulepod run`, and what else users ask of a node about their own jobs.
joulepod_folder(
  USES base inputs operation/governor operation/node operation/schedulers)
