add_layer(results FOLDERS results LINK PUBLIC ropecheck_cases)
add_layer(diagnosis FOLDERS diagnosis diagnosis/fused measurement LINK PUBLIC ropecheck_properties ropecheck_results)
add_layer(gate FOLDERS gate
  LINK PUBLIC ropecheck_diagnosis ropecheck_generators PRIVATE Threads::Threads)
add_layer(identity FOLDERS identity LINK PUBLIC ropecheck_gate)
add_layer(accuracy FOLDERS accuracy LINK PUBLIC ropecheck_gate)
add_layer(files FOLDERS files
  LINK PUBLIC ropecheck_properties ropecheck_results PRIVATE tomlplusplus::tomlplusplus Boost::headers ${ZIP_LIBRARY})
add_layer(file_route FOLDERS file_route LINK PUBLIC ropecheck_gate ropecheck_files)
add_layer(audit FOLDERS audit LINK PUBLIC ropecheck_file_route)
add_layer(comparison FOLDERS comparison LINK PUBLIC ropecheck_file_route)
optimise_lightly(ropecheck_diagnosis ropecheck_identity ropecheck_files ropecheck_file_route
  ropecheck_audit ropecheck_comparison)

# GCC cannot see that rc::Maybe is read only when it is set.
set_source_files_properties(gate/shrink.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# Fusing is within the oracle's allowance, and nothing here traps, so that comparisons vectorise.
# Only a file's options come after those of ropecheck_options, and so override them.
set_source_files_properties(accuracy/meter.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=fast;-fno-trapping-math")
