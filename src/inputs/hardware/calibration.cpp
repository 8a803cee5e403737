#include "inputs/hardware/calibration.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/core/limits.hpp"
#include "base/formats/values.hpp"
#include "base/os/folder.hpp"
#include "model/hardware/toml_string.hpp"

namespace joulepod {
namespace {

constexpr Duration microsecond = 1e-6 * units::s;

std::string curve_text(const SiteCurve& curve) {
  std::string text =
      fmt::format("\n[sweep.{}.{}.{}]\nsource = {}\n# {}, relative speed, mean watts\npoints = [\n",
                  toml_string(curve.gpu), name_in(curve_work_names, curve.work),
                  name_in(knob_names, curve.knob), toml_string(curve.source),
                  curve.knob == Knob::cap ? "Cap in watts" : "Clock in MHz");
  for (const CurvePoint& point : curve.points) {
    text += fmt::format("  [{:g}, {:.4g}, {:.4g}],\n", point.setting, std::max(point.speed, 1e-4),
                        point.power);
  }
  return text + "]\n";
}

std::string collectives_text(const std::string& gpu, const std::vector<TimedCollective>& timed) {
  std::string text =
      fmt::format("\n[collectives.{}]\n# Collective, ranks, nodes, bytes, microseconds\nrows = [\n",
                  toml_string(gpu));
  for (const TimedCollective& each : timed) {
    text += fmt::format("  [\"{}\", {}, {}, {:.0f}, {:g}],\n",
                        name_in(nccl_collective_names, each.collective), each.ranks, each.nodes,
                        each.size / units::byte, each.time / microsecond);
  }
  return text + "]\n";
}

Result<std::vector<TimedCollective>> read_collectives(const std::vector<std::string>& cells) {
  if (cells.size() % 5 != 0) return bad_input("each needs five values");
  std::vector<TimedCollective> timed;
  for (std::size_t i = 0; i < cells.size(); i += 5) {
    const int ranks = TRY(integer_in(2, limits::gpus)(cells[i + 1]));
    timed.push_back({TRY(parse_named(nccl_collective_names, cells[i], "collective")), ranks,
                     TRY(integer_in(1, ranks)(cells[i + 2])),
                     TRY(number_in(1, 1e15)(cells[i + 3])) * units::byte,
                     TRY(number_in(1e-3, 1e12)(cells[i + 4])) * microsecond});
  }
  return timed;
}

/// A calibration is added to over months, so a full disk must not cost the file that is there.
Result<void> replace_whole(const std::string& path, std::string_view text) {
  std::error_code missing;
  const std::filesystem::path real = std::filesystem::canonical(path, missing);
  struct stat old {};
  if (missing || ::stat(real.c_str(), &old) != 0 || !S_ISREG(old.st_mode) ||
      old.st_uid != ::geteuid() || !can_write_folder(real.parent_path())) {
    return write_text_file(path, text);
  }
  const Folder folder = TRY(Folder::open(real.parent_path(), Folder::Missing::fail));
  return folder.replace(real.filename(), text,
                        {.durable = true, .mode = old.st_mode & ACCESSPERMS});
}

}  // namespace

void Calibration::put(SiteCurve curve) {
  std::erase_if(curves, [&](const SiteCurve& old) {
    return fold(old.gpu) == fold(curve.gpu) && old.work == curve.work && old.knob == curve.knob;
  });
  curves.push_back(std::move(curve));
}

Result<Calibration> read_calibration(const std::string& path) {
  const TomlTable file = TRY(TomlTable::read(path));
  TRY(check_calibration_version(file));
  Calibration calibration{.path = path, .curves = read_site_curves(file)};
  calibration.host_power = read_host_power(file);
  const TomlTable gpus = file.table("collectives");
  for (const std::string& gpu : gpus.keys()) {
    const TomlTable table = gpus.table(gpu);
    calibration.collectives[gpu] =
        TRY(located(table.where("rows"), read_collectives(table.list("rows"))));
  }
  calibration.runs = file.table("runs").list("rows");
  TRY(file.finish());
  return calibration;
}

Result<void> write_calibration(const Calibration& calibration) {
  std::string text = fmt::format("# Written by joulepod calibrate.\n{} = {}\n",
                                 calibration_version_key, calibration_version);
  for (const SiteCurve& curve : calibration.curves) text += curve_text(curve);
  for (const auto& [gpu, power] : calibration.host_power) {
    text += fmt::format("\n[host.{}]\npower_per_gpu = \"{:.4g}W\"\n", toml_string(gpu),
                        power / units::W);
  }
  for (const auto& [gpu, timed] : calibration.collectives) text += collectives_text(gpu, timed);
  if (!calibration.runs.empty()) {
    text += "\n[runs]\nrows = [\n";
    for (const std::string& row : calibration.runs) text += "  " + toml_string(row) + ",\n";
    text += "]\n";
  }
  if (text.size() > limits::settings_file_bytes) {
    return bad_input("{} would pass the limit of {} bytes; keep fewer measurements, in a new file",
                     calibration.path, limits::settings_file_bytes);
  }
  return replace_whole(calibration.path, text);
}

}  // namespace joulepod
