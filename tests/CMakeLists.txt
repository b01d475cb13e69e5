find_package(benchmark REQUIRED)
find_package(GTest REQUIRED)
include(GoogleTest)

function(add_plugin name source)
  add_library(${name} MODULE ${source})
  target_link_libraries(${name} PRIVATE ropecheck_header m)
  target_compile_options(${name} PRIVATE -Wall -Wextra -pedantic-errors)
  set_target_properties(${name} PROPERTIES C_STANDARD 99)
endfunction()
add_plugin(example_plugin ${PROJECT_SOURCE_DIR}/impl/examples/minimal.c)
add_plugin(misbehaving_plugin plugins/misbehaving.c)
add_plugin(no_entry_plugin plugins/no_entry.c)

add_library(test_support STATIC support/causes.cpp support/command.cpp support/targets.cpp)
target_link_libraries(test_support PUBLIC ropecheck_fuzzing ropecheck_report GTest::gmock_main)
target_compile_definitions(test_support PUBLIC
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
  ROPECHECK_COMMAND="$<TARGET_FILE:ropecheck>"
  EXAMPLE_PLUGIN="$<TARGET_FILE:example_plugin>"
  MISBEHAVING_PLUGIN="$<TARGET_FILE:misbehaving_plugin>"
  NO_ENTRY_PLUGIN="$<TARGET_FILE:no_entry_plugin>")
add_dependencies(test_support ropecheck example_plugin misbehaving_plugin no_entry_plugin)

file(GLOB tests CONFIGURE_DEPENDS */*_test.cpp)
if(TARGET ropecheck_ggml)
  set_source_files_properties(impl/tightness_test.cpp PROPERTIES COMPILE_DEFINITIONS GGML_PLUGIN)
else()
  list(FILTER tests EXCLUDE REGEX ggml_test)
endif()
if(TARGET ropecheck-fuzz)
  add_plugin(instrumented_plugin plugins/misbehaving.c)
  target_compile_options(instrumented_plugin PRIVATE -xc -g -O1 -fsanitize=address,undefined,fuzzer-no-link)
  set_target_properties(instrumented_plugin PROPERTIES EXPORT_COMPILE_COMMANDS OFF
    C_COMPILER_LAUNCHER "${PROJECT_SOURCE_DIR}/fuzz/with-clang;${ROPECHECK_CLANG}")
  target_compile_definitions(test_support PUBLIC INSTRUMENTED_PLUGIN="$<TARGET_FILE:instrumented_plugin>")
  add_dependencies(test_support instrumented_plugin ropecheck-fuzz)
else()
  list(FILTER tests EXCLUDE REGEX fuzzer_test)
endif()
add_executable(ropecheck_tests ${tests})
# The files of one folder are compiled together.
set_target_properties(ropecheck_tests PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(file IN LISTS tests)
  cmake_path(GET file PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  set_source_files_properties(${file} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_link_libraries(ropecheck_tests PRIVATE
  test_support ropecheck_builtins ropecheck_config nlohmann_json::nlohmann_json pugixml::pugixml)
# Optimising the tests themselves would double the build's time and gain nothing.
target_compile_options(ropecheck_tests PRIVATE -O0)
target_compile_options(test_support PRIVATE -O0)
gtest_discover_tests(ropecheck_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)

add_executable(judge_bench bench/judge_bench.cpp)
target_link_libraries(judge_bench PRIVATE ropecheck_core benchmark::benchmark_main)

add_executable(fault_study EXCLUDE_FROM_ALL bench/fault_study.cpp)
target_link_libraries(fault_study PRIVATE test_support ropecheck_builtins)
optimise_lightly(fault_study)
