# One library a folder. A folder may use only the folders listed before it.
function(joulepod_layer NAME)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${NAME}/*.cpp)
  add_library(joulepod_${NAME} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(joulepod_${NAME} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(joulepod_${NAME} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

joulepod_layer(core PUBLIC fmt::fmt tl::expected)
joulepod_layer(formats
  PUBLIC joulepod_core nlohmann_json::nlohmann_json
  PRIVATE tomlplusplus::tomlplusplus date::date-tz)
joulepod_layer(os PUBLIC joulepod_core Threads::Threads ${CMAKE_DL_LIBS} PRIVATE ${MUNGE} ${SODIUM})
joulepod_layer(hardware PUBLIC joulepod_formats)
joulepod_layer(pod PUBLIC joulepod_hardware)
joulepod_layer(fabric PUBLIC joulepod_pod joulepod_os)
joulepod_layer(workload PUBLIC joulepod_pod)
joulepod_layer(site PUBLIC joulepod_formats joulepod_os)
joulepod_layer(design PUBLIC joulepod_fabric joulepod_workload joulepod_site)
joulepod_layer(plan PUBLIC joulepod_workload joulepod_site)
joulepod_layer(serving PUBLIC joulepod_plan)
joulepod_layer(gpu PUBLIC joulepod_hardware joulepod_os)
joulepod_layer(slurm PUBLIC joulepod_site)
joulepod_layer(ledger PUBLIC joulepod_gpu joulepod_slurm PRIVATE SQLite::SQLite3)
file(GLOB sqlite_ledger CONFIGURE_DEPENDS ledger/sqlite/*.cpp)
target_sources(joulepod_ledger PRIVATE ${sqlite_ledger})
joulepod_layer(node PUBLIC joulepod_ledger joulepod_pod)
joulepod_layer(calibrate PUBLIC joulepod_plan joulepod_fabric joulepod_node PRIVATE Eigen3::Eigen)
joulepod_layer(study PUBLIC joulepod_calibrate)
joulepod_layer(budget PUBLIC joulepod_calibrate)
joulepod_layer(views
  PUBLIC joulepod_budget joulepod_calibrate joulepod_design joulepod_serving joulepod_study)
joulepod_layer(server PUBLIC joulepod_views)
joulepod_layer(demo PUBLIC joulepod_server)

# libcurl and libmicrohttpd are loaded when they are first needed, so only headers are used here.
target_include_directories(joulepod_os SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})

joulepod_embed(${PROJECT_SOURCE_DIR}/catalog ${CMAKE_CURRENT_BINARY_DIR}/embedded_catalog.cpp)
target_sources(joulepod_formats PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_catalog.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded_catalog.cpp PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS slurm/job_submit.lua)
file(READ slurm/job_submit.lua job_submit)
file(CONFIGURE OUTPUT generated/job_submit.lua.inc CONTENT [[R"lua(@job_submit@)lua"]] @ONLY)
target_include_directories(joulepod_slurm PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Slurm loads only a plugin that was built against its own release's headers.
find_path(SLURM_INCLUDE_DIR slurm/spank.h)
if(SLURM_INCLUDE_DIR)
  add_library(spank_joulepod MODULE slurm/spank/plugin.cpp slurm/local_time.cpp)
  target_include_directories(spank_joulepod SYSTEM PRIVATE ${SLURM_INCLUDE_DIR})
  target_link_libraries(spank_joulepod PRIVATE joulepod_hardware)
  target_link_options(spank_joulepod PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(spank_joulepod PROPERTIES PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/joulepod)
  install(TARGETS spank_joulepod DESTINATION lib/joulepod COMPONENT plugin)
endif()
if(JOULEPOD_PLUGIN_ONLY)
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Console.cmake)
target_sources(joulepod_server PRIVATE server/assets.S ${CONSOLE_FILES})
target_compile_definitions(joulepod_server PUBLIC JOULEPOD_VERSION="${PROJECT_VERSION}")
set_source_files_properties(server/assets.S PROPERTIES
  COMPILE_OPTIONS "-Wa,-I${CONSOLE_DIR};-Wa,-I${CMAKE_CURRENT_SOURCE_DIR}/server"
  OBJECT_DEPENDS "${CONSOLE_FILES};${CMAKE_CURRENT_SOURCE_DIR}/server/openapi.json")

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(joulepod ${commands})
target_link_libraries(joulepod PRIVATE joulepod_demo CLI11::CLI11)

# What a user runs, as against the tests and tools.
add_custom_target(product DEPENDS joulepod)
if(TARGET spank_joulepod)
  add_dependencies(product spank_joulepod)
endif()

include(${PROJECT_SOURCE_DIR}/cmake/Install.cmake)
