# The Scheduler interface, and the kinds of job.
joulepod_folder(
  USES base inputs)
