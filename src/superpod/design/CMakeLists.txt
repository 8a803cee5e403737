# A pod's fabrics, racks, cables and power.
joulepod_folder(
  USES base model inputs superpod/fabric)
