# Simulated nodes and jobs round the real server.
joulepod_folder(
  USES base model superpod/design operation/gpu operation/node apps/server)
