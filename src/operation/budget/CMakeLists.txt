# The policy that shares a power limit among GPUs.
joulepod_folder(
  USES base model inputs operation/ledger operation/wire)
