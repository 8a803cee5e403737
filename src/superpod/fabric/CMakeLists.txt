# The InfiniBand fabric: its dumps, checks, acceptance tests and drawing.
joulepod_folder(
  USES base model inputs)
