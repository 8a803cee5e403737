# Makes a library NAME that holds a precompiled header, of precompiled.hpp and any further headers.
# A target with the same compiler options takes it with target_precompile_headers(REUSE_FROM NAME).
function(joulepod_precompile NAME)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${NAME}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(${NAME} STATIC EXCLUDE_FROM_ALL ${source})
  set_target_properties(${NAME} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${NAME} PRIVATE fmt::fmt tl::expected nlohmann_json::nlohmann_json)
  target_precompile_headers(${NAME} PRIVATE ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp ${ARGN})
endfunction()
