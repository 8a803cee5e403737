# The inference model, and its planner for a batch or a daily demand.
joulepod_folder(
  USES base model inputs planning/plan)
