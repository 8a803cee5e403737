# The search for a training job's layout, profile and start. planner.hpp is the way in.
joulepod_folder(
  USES base model inputs planning/calibrate)
