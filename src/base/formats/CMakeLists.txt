# Tables, TOML and JSON coming in; text, HTML and charts going out.
joulepod_folder(
  USES base/core
  LINKS nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus date::date-tz ${CSV})

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/embedded_catalog.cpp)
joulepod_embed(${PROJECT_SOURCE_DIR}/catalog ${embedded})
target_sources(joulepod_formats PRIVATE ${embedded})
set_source_files_properties(${embedded} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# Compiled alone, so that the SPANK plugin, which reads no table, does not load libcsv.
set_source_files_properties(table_split.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
