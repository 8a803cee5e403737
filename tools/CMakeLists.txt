file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(joulepod-refit ${sources})
target_link_libraries(joulepod-refit PRIVATE joulepod_serving joulepod_fabric joulepod_sweeps
  Eigen3::Eigen)
