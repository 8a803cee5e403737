# Probes settings under one command, and saves the best as a profile.
joulepod_folder(
  USES base model inputs operation/activity operation/governor operation/schedulers/local)
