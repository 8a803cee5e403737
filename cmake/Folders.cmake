# Makes the library of the calling folder of src/, from every source file in and below it that is
# not in a declared folder of its own. scripts/check-folders holds the includes against USES.
#
#   USES   the folders whose headers it includes; "base" or "model" stands for all of that floor
#   LINKS  outside libraries
function(joulepod_folder)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  get_filename_component(name ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB declared_below */CMakeLists.txt)
  foreach(declaration IN LISTS declared_below)
    get_filename_component(folder ${declaration} DIRECTORY)
    file(GLOB_RECURSE its_sources ${folder}/*.cpp)
    list(REMOVE_ITEM sources ${its_sources})
  endforeach()
  list(TRANSFORM ARG_USES REPLACE ".*/" "")
  list(TRANSFORM ARG_USES PREPEND joulepod_)

  if(NOT sources)
    add_library(joulepod_${name} INTERFACE)
    target_link_libraries(joulepod_${name} INTERFACE ${ARG_USES} ${ARG_LINKS})
    return()
  endif()
  add_library(joulepod_${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_include_directories(joulepod_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_precompile_headers(joulepod_${name} REUSE_FROM library_headers)
  target_link_libraries(joulepod_${name} PUBLIC ${ARG_USES} ${ARG_LINKS})
endfunction()
