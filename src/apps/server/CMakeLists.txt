# The server: routes, authentication, groups, the audit log and the budget's loop.
joulepod_folder(
  USES base model inputs planning/plan planning/serving superpod/design superpod/fabric
    operation/activity operation/allowance operation/budget operation/ledger operation/node
    operation/savings operation/schedulers operation/schedulers/kubernetes
    operation/schedulers/local operation/schedulers/slurm operation/sleep operation/starts
    operation/waste operation/wire apps/config)

include(${PROJECT_SOURCE_DIR}/cmake/Console.cmake)
# A library of its own. As a part of the server's, the bundle would wait for every library that the
# server links, and the slowest folders would then be compiled last.
add_library(joulepod_assets STATIC EXCLUDE_FROM_ALL assets.S ${CONSOLE_FILES})
target_link_libraries(joulepod_server PRIVATE joulepod_assets)
target_compile_definitions(joulepod_server PUBLIC JOULEPOD_VERSION="${PROJECT_VERSION}")
set_source_files_properties(assets.S PROPERTIES
  COMPILE_OPTIONS "-Wa,-I${CONSOLE_DIR};-Wa,-I${CMAKE_CURRENT_SOURCE_DIR}"
  OBJECT_DEPENDS "${CONSOLE_FILES};${CMAKE_CURRENT_SOURCE_DIR}/openapi.json")
