# The catalogue, the power-speed curve and profiles.
joulepod_folder(
  USES base/core base/formats
  LINKS Eigen3::Eigen)
