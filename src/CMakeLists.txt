# Each folder says what it uses in its own CMakeLists.txt. docs/architecture.md has the picture.
include(${PROJECT_SOURCE_DIR}/cmake/Folders.cmake)
joulepod_precompile(library_headers)

file(GLOB_RECURSE declarations CONFIGURE_DEPENDS */CMakeLists.txt)
if(JOULEPOD_PLUGIN_ONLY)
  list(FILTER declarations INCLUDE REGEX "/src/(base/.*|model/.*|.*/spank)/CMakeLists.txt$")
endif()
foreach(declaration IN LISTS declarations)
  get_filename_component(folder ${declaration} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

add_library(joulepod_base INTERFACE)
target_link_libraries(joulepod_base INTERFACE joulepod_core joulepod_formats joulepod_os)
add_library(joulepod_model INTERFACE)
target_link_libraries(joulepod_model INTERFACE joulepod_workload joulepod_site)

# What a user runs, as against the tests and tools.
add_custom_target(product)
foreach(part IN ITEMS joulepod spank_joulepod)
  if(TARGET ${part})
    add_dependencies(product ${part})
  endif()
endforeach()
