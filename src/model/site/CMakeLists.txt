# Weather, cooling, grid and price series, forecasts, and footprint().
joulepod_folder(
  USES base/core base/formats
  LINKS Eigen3::Eigen)
