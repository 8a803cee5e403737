# The reader of the published sweeps with counters, for the refit, the tests and the benchmarks.
add_library(joulepod_sweeps STATIC counter_sweeps.cpp)
target_include_directories(joulepod_sweeps PUBLIC ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(joulepod_sweeps PUBLIC joulepod_governor)
