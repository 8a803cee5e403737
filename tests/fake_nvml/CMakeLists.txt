add_library(fake_machine STATIC fake_machine.cpp)
target_include_directories(fake_machine PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fake_machine PUBLIC joulepod_gpu)

add_library(fake_nvml_code OBJECT library.cpp)
target_link_libraries(fake_nvml_code PUBLIC fake_machine)
# The benchmarks count this library's time as the hook's.
target_compile_options(fake_machine PRIVATE -O2)
target_compile_options(fake_nvml_code PRIVATE -O2)

# The same library as three drivers: each lacks the functions that match the given patterns.
function(fake_driver NAME)
  list(TRANSFORM ARGN APPEND ";" OUTPUT_VARIABLE hidden)
  string(REPLACE ";;" "; " hidden "${hidden}")
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${NAME}.map)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ local: _Z*; ${hidden} };\n")
  add_library(${NAME} MODULE $<TARGET_OBJECTS:fake_nvml_code>)
  target_link_libraries(${NAME} PRIVATE fake_machine)
  target_link_options(${NAME} PRIVATE LINKER:--version-script=${script})
  set_target_properties(${NAME} PROPERTIES PREFIX "" OUTPUT_NAME libnvidia-ml SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${NAME})
  add_dependencies(test_support ${NAME})
endfunction()

fake_driver(fake-nvml)
fake_driver(fake-nvml-570 *UpdateProfiles_v1)
fake_driver(fake-nvml-old *WorkloadPowerProfile* *LockedClocks *TotalEnergy* *FieldValues *EventReasons *Mig*
  *Gpm* *_v3 *MemoryInfo_v2)

add_executable(fake-trainer trainer.cpp)
target_link_libraries(fake-trainer PRIVATE fake_machine)
add_dependencies(test_support fake-trainer)
