# Readers of the files that users bring, and the live providers.
joulepod_folder(
  USES base model)
