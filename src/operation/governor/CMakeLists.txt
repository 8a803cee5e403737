# The search for a job's best setting within its slowdown limit.
joulepod_folder(
  USES base model inputs operation/activity operation/schedulers/local)
