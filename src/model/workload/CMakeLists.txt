# Model shapes, step time, memory, and a job's load in phases.
joulepod_folder(
  USES base/core base/formats model/hardware model/pod)
