find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# Tests spend their time in the product's code, and compile three times as fast this way.
add_compile_options(-O0)
# Programs can share a precompiled header with a library only if they too are built as one.
add_compile_options(-fPIC)
joulepod_precompile(test_headers <gmock/gmock.h>)
target_link_libraries(test_headers PRIVATE GTest::gmock)

file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC fake_machine GTest::gmock rapidcheck)
target_precompile_headers(test_support REUSE_FROM test_headers)
target_compile_definitions(test_support PRIVATE
  JOULEPOD_SOURCE_DIR="${PROJECT_SOURCE_DIR}" JOULEPOD_BUILD_DIR="${PROJECT_BINARY_DIR}")

add_subdirectory(fake_nvml)

# One program a folder.
function(joulepod_tests NAME)
  if(JOULEPOD_SUITES AND NOT NAME IN_LIST JOULEPOD_SUITES)
    return()
  endif()
  file(GLOB sources CONFIGURE_DEPENDS ${NAME}/*.cpp)
  add_executable(${NAME}_tests ${sources})
  target_link_libraries(${NAME}_tests PRIVATE test_support GTest::gmock_main ${ARGN})
  target_precompile_headers(${NAME}_tests REUSE_FROM test_headers)
  add_dependencies(${NAME}_tests product)
  gtest_discover_tests(${NAME}_tests DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

joulepod_tests(reading joulepod_inputs)
joulepod_tests(planning joulepod_plan)
joulepod_tests(accuracy joulepod_plan)
joulepod_tests(serving joulepod_serving)
joulepod_tests(study joulepod_study)
joulepod_tests(fabric joulepod_fabric)
joulepod_tests(design joulepod_design)
joulepod_tests(calibration joulepod_serving joulepod_tune)
joulepod_tests(budget joulepod_replay joulepod_server)
joulepod_tests(control joulepod_slurm)
joulepod_tests(pods joulepod_kubernetes)
joulepod_tests(accounting joulepod_config)
joulepod_tests(waste joulepod_config joulepod_waste)
joulepod_tests(governor joulepod_config joulepod_sweeps joulepod_server)
joulepod_tests(savings joulepod_config joulepod_sweeps)
joulepod_tests(sleep joulepod_server)
joulepod_tests(cluster joulepod_server)
joulepod_tests(server joulepod_server joulepod_agent)
joulepod_tests(simulation joulepod_server joulepod_agent)
joulepod_tests(fuzz joulepod_governor joulepod_server joulepod_replay joulepod_serving
  joulepod_study)

if(CMAKE_CXX_FLAGS MATCHES fuzzer)
  add_executable(fuzzer fuzz/daemon_parsers.cpp fuzz/file_parsers.cpp
    fuzz/kubernetes_parsers.cpp fuzz/libfuzzer/main.cpp)
  target_link_libraries(fuzzer PRIVATE test_support joulepod_governor joulepod_server
    joulepod_replay joulepod_serving joulepod_study)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

if(JOULEPOD_SUITES)
  return()
endif()

add_dependencies(accuracy_tests joulepod-refit)

# Each but the first starts a cluster, which wants the machine's cores. Their cost starts them
# early, so that other tests run beside them.
set(kubernetes_tests Packaging WithNri WithDra WithSharedGpus)
set(kubernetes_suites test_packaging test_nri test_dra test_shared_gpus)
foreach(name suite IN ZIP_LISTS kubernetes_tests kubernetes_suites)
  add_test(NAME Kubernetes.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kubernetes/run ${PROJECT_BINARY_DIR} ${suite})
  set_tests_properties(Kubernetes.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 480
    RESOURCE_LOCK kubernetes COST 100)
endforeach()

add_test(NAME NvmlDeclarations.MatchNvidiasHeader COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/nvml_abi/check
  ${CMAKE_CXX_COMPILER} ${CMAKE_CURRENT_BINARY_DIR}/nvml-header)
set_tests_properties(NvmlDeclarations.MatchNvidiasHeader PROPERTIES SKIP_RETURN_CODE 77)

add_test(NAME Manual.ItsCommandsAndLinksWork
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/manual/check.sh $<TARGET_FILE:joulepod>)

add_test(NAME Python.ThePackageWorks COMMAND ${PROJECT_SOURCE_DIR}/python/tests/check.sh)
set_tests_properties(Python.ThePackageWorks PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
  ENVIRONMENT JOULEPOD_PROGRAM=$<TARGET_FILE:joulepod>)

add_test(NAME Console.WorksInChromium COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/support/console-tests.sh)
set_tests_properties(Console.WorksInChromium PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 400
  RUN_SERIAL ON ENVIRONMENT JOULEPOD_BINARY=$<TARGET_FILE:joulepod>)
