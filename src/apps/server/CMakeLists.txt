# The server: routes, authentication, groups, the audit log and the budget's loop.
joulepod_folder(
  USES base model inputs planning/plan superpod/design superpod/fabric operation/activity
    operation/budget operation/ledger operation/node operation/schedulers operation/schedulers/local
    operation/schedulers/slurm operation/starts operation/waste operation/wire apps/config)

include(${PROJECT_SOURCE_DIR}/cmake/Console.cmake)
target_sources(joulepod_server PRIVATE assets.S ${CONSOLE_FILES})
target_compile_definitions(joulepod_server PUBLIC JOULEPOD_VERSION="${PROJECT_VERSION}")
set_source_files_properties(assets.S PROPERTIES
  COMPILE_OPTIONS "-Wa,-I${CONSOLE_DIR};-Wa,-I${CMAKE_CURRENT_SOURCE_DIR}"
  OBJECT_DEPENDS "${CONSOLE_FILES};${CMAKE_CURRENT_SOURCE_DIR}/openapi.json")
