# Accounts' monthly allowances, with their use and their pace.
joulepod_folder(
  USES base inputs operation/ledger)
