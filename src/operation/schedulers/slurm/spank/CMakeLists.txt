# The SPANK plugin, which sbatch, srun and slurmstepd load. It is built from the files that it needs,
# so that it brings no library of the rest into them.

# Slurm loads only a plugin that was built against its own release's headers.
find_path(SLURM_INCLUDE_DIR slurm/spank.h)
if(NOT SLURM_INCLUDE_DIR)
  return()
endif()
add_library(spank_joulepod MODULE plugin.cpp ../local_time.cpp
  ${PROJECT_SOURCE_DIR}/src/inputs/config_file.cpp
  ${PROJECT_SOURCE_DIR}/src/inputs/hardware/saved_profiles.cpp)
target_include_directories(spank_joulepod SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
target_link_libraries(spank_joulepod PRIVATE joulepod_hardware)
target_link_options(spank_joulepod PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(spank_joulepod PROPERTIES PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/joulepod)
install(TARGETS spank_joulepod DESTINATION lib/joulepod COMPONENT plugin)
