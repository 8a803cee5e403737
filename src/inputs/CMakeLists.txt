# Readers of the files that users bring, and the live providers.
joulepod_folder(
  USES base model)

# RE2, and the Abseil of its later releases, are linked statically. Slurm's hooks start the program
# for every job, and would otherwise load dozens of libraries that they never call.
find_package(PkgConfig REQUIRED)
pkg_check_modules(RE2 REQUIRED re2)
target_include_directories(joulepod_inputs SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})
foreach(library IN LISTS RE2_STATIC_LIBRARIES)
  if(library MATCHES "^(re2$|absl_)")
    find_library(ARCHIVE_${library} NAMES lib${library}.a ${library}
      HINTS ${RE2_STATIC_LIBRARY_DIRS} REQUIRED)
    set(library ${ARCHIVE_${library}})
  endif()
  target_link_libraries(joulepod_inputs PRIVATE ${library})
endforeach()
