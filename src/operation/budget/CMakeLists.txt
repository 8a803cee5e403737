# The policy that shares a power limit among GPUs.
joulepod_folder(
  USES base model operation/node operation/schedulers/slurm)
