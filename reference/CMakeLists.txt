add_library(ropecheck_reference STATIC
  angle_error.cpp bounds.cpp dtype.cpp element_text.cpp judge.cpp multiprecision.cpp normal_form.cpp oracle.cpp
  precision.cpp screen.cpp spec.cpp tensor.cpp)
target_link_libraries(ropecheck_reference PUBLIC ropecheck_options fmt::fmt PRIVATE Boost::headers)
# The oracle's allowance covers either rounding of a multiply-add, and fusing makes the screen faster.
set_source_files_properties(screen.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
