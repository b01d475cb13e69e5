add_executable(ropecheck check.cpp list.cpp main.cpp python_targets.cpp replay.cpp spec.cpp targets.cpp)
target_link_libraries(ropecheck PRIVATE
  ropecheck_builtins ropecheck_config ropecheck_report ropecheck_search CLI11::CLI11 Boost::headers)
target_compile_definitions(ropecheck PRIVATE ROPECHECK_VERSION="${PROJECT_VERSION}")
set_target_properties(ropecheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
