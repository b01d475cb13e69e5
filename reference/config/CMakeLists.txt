# The presets and the tables of model types become strings, again whenever one of the files changes.
set(preset_folder ${CMAKE_CURRENT_SOURCE_DIR}/../../corpus/presets)
file(GLOB preset_files CONFIGURE_DEPENDS ${preset_folder}/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files}
  model_types.json gguf_architectures.json)
list(TRANSFORM preset_files REPLACE "^.*/(.*)\\.json$" "\\1" OUTPUT_VARIABLE preset_names)
list(SORT preset_names)
set(preset_rows "")
foreach(name IN LISTS preset_names)
  file(READ ${preset_folder}/${name}.json text)
  string(APPEND preset_rows "      {\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(READ model_types.json model_types)
file(READ gguf_architectures.json gguf_architectures)
configure_file(embedded.cpp.in embedded.cpp @ONLY)

add_layer(config FOLDERS . LINK PUBLIC ropecheck_io )
target_sources(ropecheck_config PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
optimise_lightly(ropecheck_config)
