# The search for a training job's layout, profile and start.
joulepod_folder(
  USES base model inputs)
