# Debian packages, by CPack. scripts/package builds them.

set(scripts ${PROJECT_SOURCE_DIR}/packaging/debian)
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
# Whoever builds a package maintains it, and Debian's tools take the name from the environment.
set(CPACK_PACKAGE_CONTACT "Local build <root@localhost>")
if(DEFINED ENV{DEBEMAIL})
  set(CPACK_PACKAGE_CONTACT "$ENV{DEBFULLNAME} <$ENV{DEBEMAIL}>")
endif()
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU jobs for less energy and carbon")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_MAIN_PACKAGE_NAME joulepod)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The command, Slurm's hooks, the node agent and the manual.")
# The first two are loaded only when they are used, so no tool finds them.
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS
  "libcurl4 | libcurl4t64, libmicrohttpd12 | libmicrohttpd12t64, tzdata")
set(CPACK_DEBIAN_MAIN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_MAIN_PACKAGE_SUGGESTS "joulepod-slurm-plugin, munge, mailx, ipmitool, infiniband-diags")
file(GLOB CPACK_DEBIAN_MAIN_PACKAGE_CONTROL_EXTRA ${scripts}/joulepod/*)

set(CPACK_DEBIAN_SERVER_PACKAGE_NAME joulepod-server)
set(CPACK_DEBIAN_SERVER_DESCRIPTION "The service and the user of the server and its console.")
set(CPACK_DEBIAN_SERVER_PACKAGE_SHLIBDEPS OFF)
set(CPACK_DEBIAN_SERVER_PACKAGE_DEPENDS "joulepod (= ${PROJECT_VERSION}), adduser")
file(GLOB CPACK_DEBIAN_SERVER_PACKAGE_CONTROL_EXTRA ${scripts}/joulepod-server/*)

# Many sites build their own Slurm, so it depends on no package of Slurm's.
set(CPACK_DEBIAN_PLUGIN_PACKAGE_NAME joulepod-slurm-plugin)
if(TARGET spank_joulepod)
  file(STRINGS ${SLURM_INCLUDE_DIR}/slurm/slurm_version.h release REGEX "define SLURM_VERSION_NUMBER")
  string(REGEX MATCH "0x[0-9a-fA-F]+" release "${release}")
  math(EXPR year "${release} >> 16")
  math(EXPR month "100 + ((${release} >> 8) & 255)")
  string(SUBSTRING ${month} 1 2 month)
  set(CPACK_DEBIAN_PLUGIN_DESCRIPTION
    "The SPANK plugin, for Slurm ${year}.${month} alone. Build it again for any other release.")
  set(CPACK_DEBIAN_PLUGIN_FILE_NAME
    joulepod-slurm-plugin_${PROJECT_VERSION}_slurm-${year}.${month}.deb)
endif()

# Left to itself, CPack gives a lone component the name of the whole project.
if(JOULEPOD_PLUGIN_ONLY)
  set(CPACK_COMPONENTS_ALL plugin)
endif()
include(CPack)
