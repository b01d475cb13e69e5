function(add_layer name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(ropecheck_${name} STATIC ${sources})
  target_link_libraries(ropecheck_${name} ${ARGN})
endfunction()

add_layer(core PUBLIC ropecheck_reference PRIVATE ropecheck_config nlohmann_json::nlohmann_json)
add_layer(harness PUBLIC ropecheck_core
  PRIVATE nlohmann_json::nlohmann_json Boost::headers ${CMAKE_DL_LIBS})
add_layer(checks PUBLIC ropecheck_harness)
add_layer(diagnosis PUBLIC ropecheck_checks)
optimise_lightly(ropecheck_diagnosis)
add_layer(search PUBLIC ropecheck_diagnosis PRIVATE rapidcheck Threads::Threads)
# GCC cannot see that rc::Maybe is read only when it is set.
set_source_files_properties(search/shrink.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
add_layer(sweep PUBLIC ropecheck_search)
# As in the screen; and nothing here traps, so that comparisons vectorise. Only a file's options
# come after those of ropecheck_options, and so override them.
set_source_files_properties(sweep/meter.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=fast;-fno-trapping-math")
find_package(tomlplusplus REQUIRED)
add_layer(files PUBLIC ropecheck_checks
  PRIVATE nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus Boost::headers)
add_layer(offline PUBLIC ropecheck_search ropecheck_files)
optimise_lightly(ropecheck_files ropecheck_offline)

add_user_library(frequencies frequencies/frequencies.cpp harness/c_spec.cpp)
target_link_libraries(frequencies PRIVATE ropecheck_reference)
optimise_lightly(frequencies)
