# One library a folder. A folder may use only the folders listed before it.
function(joulepod_layer NAME)
  cmake_parse_arguments(ARG "" "" "PUBLIC;PRIVATE" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS ${NAME}/*.cpp)
  add_library(joulepod_${NAME} STATIC ${sources})
  target_include_directories(joulepod_${NAME} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(joulepod_${NAME} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

joulepod_layer(core PUBLIC fmt::fmt tl::expected)
joulepod_layer(formats
  PUBLIC joulepod_core nlohmann_json::nlohmann_json
  PRIVATE tomlplusplus::tomlplusplus date::date-tz)
joulepod_layer(hardware PUBLIC joulepod_formats)
joulepod_layer(pod PUBLIC joulepod_hardware)
joulepod_layer(workload PUBLIC joulepod_pod)
joulepod_layer(site PUBLIC joulepod_formats)
joulepod_layer(plan PUBLIC joulepod_workload joulepod_site)
joulepod_layer(views PUBLIC joulepod_plan)

joulepod_embed(${PROJECT_SOURCE_DIR}/catalog ${CMAKE_CURRENT_BINARY_DIR}/embedded_catalog.cpp)
target_sources(joulepod_formats PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded_catalog.cpp)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_executable(joulepod ${commands})
target_link_libraries(joulepod PRIVATE joulepod_views CLI11::CLI11)
target_compile_definitions(joulepod PRIVATE JOULEPOD_VERSION="${PROJECT_VERSION}")

# What a user runs, as against the tests and tools.
add_custom_target(product DEPENDS joulepod)
