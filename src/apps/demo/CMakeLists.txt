# Simulated nodes and jobs round the real server.
joulepod_folder(
  USES base model inputs superpod/design operation/agent operation/governor operation/gpu
    operation/node operation/schedulers/slurm apps/server)
