# What `cmake --install` puts where. Each component is also a Debian package.

set(generated ${PROJECT_BINARY_DIR}/share)
file(MAKE_DIRECTORY ${generated})
add_custom_command(TARGET joulepod POST_BUILD WORKING_DIRECTORY ${generated}
  COMMAND joulepod manual > joulepod.1
  COMMAND joulepod completion bash > joulepod
  COMMAND joulepod completion zsh > _joulepod
  COMMAND joulepod completion fish > joulepod.fish)

# The example with every key commented out, so that a new installation changes nothing.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/config.toml)
file(READ ${PROJECT_SOURCE_DIR}/examples/config.toml config)
string(REGEX REPLACE "\n([^#\n])" "\n# \\1" config "${config}")
# These tables change nothing while they are empty, and a key that is uncommented needs its table.
string(REGEX REPLACE "\n# (\\[(node|slurm|agent|server|budget|starts|sleep|meter|accounting)\\])" "\n\\1"
  config "${config}")
file(CONFIGURE OUTPUT ${generated}/config.toml CONTENT "@config@" @ONLY)

set(source ${PROJECT_SOURCE_DIR})
set(docs share/doc/joulepod)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)
install(TARGETS joulepod DESTINATION bin)
install(PROGRAMS ${source}/packaging/joulepod-mail DESTINATION lib/joulepod)
install(FILES ${source}/packaging/joulepod-agent.service DESTINATION lib/systemd/system)
install(FILES ${generated}/joulepod.1 DESTINATION share/man/man1)
install(FILES ${generated}/joulepod DESTINATION share/bash-completion/completions)
install(FILES ${generated}/_joulepod DESTINATION share/zsh/vendor-completions)
install(FILES ${generated}/joulepod.fish DESTINATION share/fish/vendor_completions.d)
install(FILES ${source}/README.md ${source}/CHANGELOG.md ${source}/LICENSE DESTINATION ${docs})
install(DIRECTORY ${source}/docs ${source}/examples ${source}/packaging/grafana
  ${source}/packaging/prometheus DESTINATION ${docs})
# The program reads it from /etc whatever the prefix. A site's own is never replaced.
install(CODE "
  if(EXISTS \"\$ENV{DESTDIR}/etc/joulepod/config.toml\")
  elseif(NOT \"\$ENV{DESTDIR}\" STREQUAL \"\" OR CMAKE_INSTALL_PREFIX MATCHES \"^/usr(/local)?/?$\")
    file(INSTALL ${generated}/config.toml DESTINATION /etc/joulepod)
  endif()")

install(FILES ${source}/packaging/joulepod-server.service DESTINATION lib/systemd/system COMPONENT server)
install(FILES ${source}/packaging/joulepod.sysusers DESTINATION lib/sysusers.d RENAME joulepod.conf
  COMPONENT server)
