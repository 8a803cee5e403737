# Fits to a site's own training runs, logs, sweeps and finished jobs.
joulepod_folder(
  USES base model inputs
  LINKS Eigen3::Eigen)
