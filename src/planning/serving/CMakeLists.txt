# The inference model, and its planner for a batch or a daily demand. planner.hpp is the way in.
joulepod_folder(
  USES base model inputs planning/calibrate planning/plan)
