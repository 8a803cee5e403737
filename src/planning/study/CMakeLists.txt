# What-if studies over a space of jobs, sites and starts.
joulepod_folder(
  USES base model inputs planning/calibrate planning/plan)
