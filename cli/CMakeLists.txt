file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ropecheck ${sources})
target_link_libraries(ropecheck PRIVATE
  ropecheck_builtins ropecheck_config ropecheck_fuzzing ropecheck_report CLI11::CLI11 Boost::headers)
target_compile_definitions(ropecheck PRIVATE ROPECHECK_VERSION="${PROJECT_VERSION}")
set_target_properties(ropecheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
optimise_lightly(ropecheck)

add_custom_target(commands)
add_dependencies(commands ropecheck)
if(TARGET ropecheck-fuzz)
  add_dependencies(commands ropecheck-fuzz)
endif()
