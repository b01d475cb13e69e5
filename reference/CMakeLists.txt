file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(ropecheck_reference STATIC ${sources})
target_link_libraries(ropecheck_reference PUBLIC ropecheck_options fmt::fmt PRIVATE Boost::headers)
# The oracle's allowance covers either rounding of a multiply-add, and fusing makes the screen faster.
set_source_files_properties(screen.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
add_subdirectory(config)
