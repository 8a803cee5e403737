# Fits to a site's own runs, logs and sweeps.
joulepod_folder(
  USES base model inputs planning/plan operation/ledger
  LINKS Eigen3::Eigen)
