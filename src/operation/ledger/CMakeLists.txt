# Imports, receipts, reports and closing. All of its SQL is in sqlite/.
joulepod_folder(
  USES base model inputs operation/activity
  LINKS SQLite::SQLite3)
