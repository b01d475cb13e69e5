find_package(jsoncpp REQUIRED)

# The presets and the table of model types become strings, again whenever one of the files changes.
set(preset_folder ${CMAKE_CURRENT_SOURCE_DIR}/../../corpus/presets)
file(GLOB preset_files CONFIGURE_DEPENDS ${preset_folder}/*.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${preset_files} model_types.json)
list(TRANSFORM preset_files REPLACE "^.*/(.*)\\.json$" "\\1" OUTPUT_VARIABLE preset_names)
list(SORT preset_names)
set(preset_rows "")
foreach(name IN LISTS preset_names)
  file(READ ${preset_folder}/${name}.json text)
  string(APPEND preset_rows "      {\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(READ model_types.json model_types)
configure_file(embedded.cpp.in embedded.cpp @ONLY)

add_library(ropecheck_config STATIC
  arrangement.cpp base.cpp head_dim.cpp layers.cpp model.cpp model_types.cpp reading.cpp scaling.cpp
  schedule_name.cpp section.cpp sizes.cpp tower.cpp ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
target_link_libraries(ropecheck_config PUBLIC ropecheck_reference PRIVATE JsonCpp::JsonCpp)
optimise_lightly(ropecheck_config)
