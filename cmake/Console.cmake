# Bundles web/ into ${CONSOLE_DIR}, and sets CONSOLE_FILES to what it writes there.
find_program(NPM npm REQUIRED)
find_program(NODE NAMES node nodejs REQUIRED)

set(web ${PROJECT_SOURCE_DIR}/web)
set(CONSOLE_DIR ${PROJECT_BINARY_DIR}/console)
set(CONSOLE_FILES index.html console.js console.css icon.svg)
list(TRANSFORM CONSOLE_FILES PREPEND ${CONSOLE_DIR}/)
file(GLOB_RECURSE console_sources CONFIGURE_DEPENDS ${web}/src/*)

add_custom_command(OUTPUT ${CONSOLE_FILES}
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/web-packages
  COMMAND ${NODE} ${web}/build.mjs ${CONSOLE_DIR}
  DEPENDS ${console_sources} ${web}/build.mjs ${web}/package-lock.json
  COMMENT "Bundling the console")
