#include <sys/stat.h>

#include <filesystem>

#include "apps/server/routes.hpp"
#include "inputs/hardware/cluster_file.hpp"
#include "superpod/design/compute_fabric.hpp"
#include "superpod/fabric/drawing/drawing.hpp"
#include "superpod/fabric/dumps/tools.hpp"
#include "superpod/fabric/views/check_views.hpp"

namespace joulepod {
namespace {

/// Sorted by name. Files whose names start with a dot are still being written, and are left out.
Result<std::vector<std::string>> files_to_check(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.is_regular_file() && !file_name(entry.path()).starts_with('.'))
      paths.push_back(entry.path());
  }
  if (error && error != std::errc::no_such_file_or_directory)
    return failure("{}: {}; let the server's user read it", printable(folder), error.message());
  std::ranges::sort(paths);
  return paths;
}

Result<CheckReport> check_files(const std::vector<std::string>& paths, const Catalog& catalog,
                                Warnings& warnings) {
  CheckRequest request{.catalog = catalog};
  std::vector<std::string> dumps;
  for (const std::string& path : paths) {
    if (!path.ends_with(".toml")) {
      dumps.push_back(path);
      continue;
    }
    request.cluster = TRY(load_cluster(path, catalog));
    request.design = TRY(designed_fabric(*request.cluster));
  }
  // With no file, the next call would run ibnetdiscover.
  if (dumps.empty()) return failure("{} has no dump beside it; add one", printable(paths.front()));
  request.files = TRY(gather_fabric_files(dumps, "", warnings));
  for (TextFile& file : request.files) file.name = file_name(file.name);
  return check_fabric(request, warnings);
}

Instant time_of_writing(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return {};
  return {static_cast<double>(status.st_mtime) * units::s};
}

/// Gives each file its own date, so that a new one cannot make an old dump look fresh.
void add_dates_of_files(const std::vector<std::string>& paths, Json& check) {
  Json& files = check["files"];
  Instant latest;
  for (const std::string& path : paths) {
    const std::string name = file_name(path);
    if (path.ends_with(".toml")) files.push_back({{"name", name}, {"kind", "cluster"}});
    const Instant written = time_of_writing(path);
    for (Json& file : files) {
      if (file["name"] == name) file["written"] = format_rfc3339(written);
    }
    latest = std::max(latest, written);
  }
  check["written"] = format_rfc3339(latest);
}

}  // namespace

Answer get_fabric(const Call& call) {
  const std::string folder = fabric_folder_in(call.service.config.server.state_dir);
  const std::vector<std::string> paths = TRY(files_to_check(folder));
  if (paths.empty()) return json_response({{"folder", folder}, {"check", nullptr}});
  Warnings warnings;
  const auto report = check_files(paths, call.service.catalog, warnings);
  // The files are the server's, so a bad one is a server error and not a bad request.
  if (!report) return failure("{}", report.error().message);
  Json check = check_json(*report);
  check["headline"] = check_headline(*report);
  add_dates_of_files(paths, check);
  check["drawing_svg"] =
      report->has_dump() ? Json(fabric_svg(report->graph, report->findings)) : Json();
  check["warnings"] = warnings;
  return json_response({{"folder", folder}, {"check", std::move(check)}});
}

}  // namespace joulepod
