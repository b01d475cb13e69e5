file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(ropecheck ${sources})
expose(ropecheck PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ropecheck PRIVATE
  ropecheck_builtins ropecheck_fuzzing ropecheck_report ropecheck_accuracy ropecheck_file_route
  ropecheck_identity ropecheck_audit ropecheck_comparison CLI11::CLI11 Boost::headers)
target_compile_definitions(ropecheck PRIVATE ROPECHECK_VERSION="${PROJECT_VERSION}")
tell_the_command(ROPECHECK_INCLUDE_FOLDER ${CMAKE_INSTALL_INCLUDEDIR})
tell_the_command(ROPECHECK_CMAKE_FOLDER ${cmake_folder})
tell_the_command(ROPECHECK_PYTHON_PACKAGE ${python_folder})
set_target_properties(ropecheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
optimise_lightly(ropecheck)
set(examples ${PROJECT_SOURCE_DIR}/impl/examples)
embed(ropecheck kStarterC ${examples}/minimal.c kStarterCuda ${examples}/fast_math.cu
  kStarterPython ${examples}/minimal.py kStarterTriton ${examples}/minimal_triton.py
  kStarterCMake starter/CMakeLists.txt.in
  kStarterProject starter/ropecheck.toml.in kStarterWorkflow starter/workflow.yml.in)

add_custom_target(commands)
get_property(modules GLOBAL PROPERTY modules)
add_dependencies(commands ropecheck ${modules})
if(TARGET ropecheck-fuzz)
  add_dependencies(commands ropecheck-fuzz)
endif()
