# Moves the start of a job that can wait to a cleaner hour.
joulepod_folder(
  USES base model inputs operation/budget operation/schedulers)
