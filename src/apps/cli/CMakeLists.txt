# The joulepod command, with one file for each subcommand.
joulepod_folder(
  USES base model inputs planning/calibrate planning/plan planning/serving planning/study
    superpod/design superpod/fabric operation/activity operation/agent operation/budget
    operation/ledger operation/node operation/replay operation/savings
    operation/schedulers/kubernetes
    operation/schedulers/local operation/schedulers/slurm operation/sleep operation/tune
    operation/waste operation/wire operation/allowance apps/config apps/demo apps/server
  LINKS CLI11::CLI11)

add_executable(joulepod $<TARGET_OBJECTS:joulepod_cli>)
target_link_libraries(joulepod PRIVATE joulepod_cli)
include(${PROJECT_SOURCE_DIR}/cmake/Install.cmake)
