# What jobs saved over a period, and whom that slowed.
joulepod_folder(
  USES base operation/ledger)
