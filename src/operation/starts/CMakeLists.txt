# Moves the start of a job that can wait to a cleaner hour.
joulepod_folder(
  USES base model operation/budget operation/schedulers/slurm)
