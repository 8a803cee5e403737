# The Gpu interface, with NVML and the simulated GPU behind it.
joulepod_folder(
  USES base model operation/activity)
