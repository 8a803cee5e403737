# Clusters, and the cost of a collective.
joulepod_folder(
  USES base/core base/formats model/hardware)
