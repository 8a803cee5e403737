# One program's sections of the config, and the ledger and site that they name.
joulepod_folder(
  USES model inputs operation/activity operation/agent operation/allowance operation/budget
    operation/governor operation/ledger operation/node operation/schedulers
    operation/schedulers/kubernetes operation/schedulers/local operation/schedulers/slurm
    operation/sleep operation/starts operation/wire)
