#pragma once

#include <functional>
#include <string>

// Warnings about what was changed or left out while a file was read. They go to one handler for the
// whole process, so that no reader can forget to pass them on.
namespace joulepod {

/// Until there is a handler, as in the SPANK plugin, warnings are discarded.
void set_file_warning_handler(std::function<void(const std::string&)> handler);

/// Thread-safe. A repeat is discarded, since a server reads the same files again and again.
void warn_about_file(const std::string& message);

}  // namespace joulepod
