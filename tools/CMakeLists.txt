find_package(Eigen3 REQUIRED NO_MODULE)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(joulepod-refit ${sources})
target_link_libraries(joulepod-refit PRIVATE joulepod_workload joulepod_site Eigen3::Eigen)
