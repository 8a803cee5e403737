# Writes OUTPUT, a source file that defines embedded_files() from every TOML file under FOLDER.
function(joulepod_embed FOLDER OUTPUT)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${FOLDER} ${FOLDER}/*.toml)
  set(entries "")
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${FOLDER}/${name})
    file(READ ${FOLDER}/${name} text)
    string(APPEND entries "{\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${OUTPUT} @ONLY CONTENT [[
#include "base/formats/embedded.hpp"
std::span<const joulepod::EmbeddedFile> joulepod::embedded_files() {
  static constexpr EmbeddedFile files[] = {
@entries@};
  return files;
}
]])
endfunction()
