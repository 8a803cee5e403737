# Files that root can trust, processes, sockets, HTTP, MUNGE and keys.
joulepod_folder(
  USES base/core
  LINKS Threads::Threads ${CMAKE_DL_LIBS} ${MUNGE} ${SODIUM})

# libcurl and libmicrohttpd are loaded when they are first needed, so only headers are used here.
target_include_directories(joulepod_os SYSTEM PRIVATE ${CURL_INCLUDE_DIRS})
