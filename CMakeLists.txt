cmake_minimum_required(VERSION 3.25)
project(joulepod VERSION 0.1.0 LANGUAGES CXX ASM)

option(JOULEPOD_DEVELOPER "Also build the tests, benchmarks and fitting tool" OFF)
set(JOULEPOD_SUITES "" CACHE STRING "Of all that, build only these folders of tests/")
option(JOULEPOD_PLUGIN_ONLY "Build only the SPANK plugin, which needs no Node.js" OFF)
# Parsing the same headers again is most of the time that a build or a lint takes.
option(CMAKE_UNITY_BUILD "Compile each folder as one unit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The SPANK plugin takes only the code that it uses, and so needs few libraries.
add_compile_options(-ffunction-sections -fdata-sections -fno-semantic-interposition)
add_link_options(LINKER:--gc-sections LINKER:--as-needed)

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12 and 13 raise these falsely inside std::string and std::optional (bugs 105651, 80635).
  add_compile_options(-Wno-restrict -Wno-maybe-uninitialized)
endif()

find_package(Boost REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(date REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(tl-expected REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(CSV csv REQUIRED)
find_library(MUNGE munge REQUIRED)
find_library(SODIUM sodium REQUIRED)

include(cmake/Embed.cmake)
include(cmake/Precompiled.cmake)
add_subdirectory(src)
include(cmake/Packages.cmake)

if(JOULEPOD_DEVELOPER)
  enable_testing()
  add_subdirectory(tools/sweeps)
  add_subdirectory(tests)
  if(NOT JOULEPOD_SUITES)
    add_subdirectory(tools)
    add_subdirectory(bench)
  endif()
endif()
