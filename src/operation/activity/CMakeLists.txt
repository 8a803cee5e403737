# What a GPU is doing, worked out from its counters. It reads no clock and no device.
joulepod_folder(
  USES base model inputs)
