#include "inputs/hardware/calibration.hpp"

#include <unistd.h>

#include <cmath>
#include <filesystem>
#include <tuple>

#include "base/core/limits.hpp"
#include "base/formats/timestamp.hpp"
#include "base/formats/values.hpp"
#include "base/os/folder.hpp"
#include "inputs/hardware/toml_text.hpp"
#include "inputs/site/plant_file.hpp"

namespace joulepod {
namespace {

constexpr Duration microsecond = 1e-6 * units::s;

std::string curve_text(const SiteCurve& curve) {
  toml::array points;
  for (const CurvePoint& point : curve.points)
    points.push_back(toml::array{point.setting, std::max(point.speed, 1e-4), point.power});
  return fmt::format("\n# {}, relative speed, mean watts\n",
                     curve.knob == Knob::cap ? "Cap in watts" : "Clock in MHz") +
         toml_text(
             {"sweep", printable(curve.gpu), std::string(name_in(curve_work_names, curve.work)),
              std::string(name_in(knob_names, curve.knob))},
             toml::table{{"source", printable(curve.source)}, {"points", points}});
}

std::string host_text(const std::string& gpu, Power power) {
  const toml::table values{{"power_per_gpu", fmt::format("{:.4g}W", power / units::W)}};
  return '\n' + toml_text({"host", gpu}, values);
}

std::string collectives_text(const std::string& gpu, const std::vector<TimedCollective>& timed) {
  toml::array rows;
  for (const TimedCollective& each : timed) {
    rows.push_back(toml::array{name_in(nccl_collective_names, each.collective), each.ranks,
                               each.nodes, std::llround(each.size / units::byte),
                               each.time / microsecond});
  }
  return "\n# Collective, ranks, nodes, bytes, microseconds\n" +
         toml_text({"collectives", gpu}, toml::table{{"rows", rows}});
}

std::string run_rows_text(const std::string& table, const std::vector<std::string>& lines) {
  toml::array rows;
  for (const std::string& line : lines) rows.push_back(line);
  return '\n' + toml_text({table}, toml::table{{"rows", rows}});
}

std::string plant_text(const CoolingPlant& plant) {
  toml::table constants{{"load", plant.load},
                        {"liquid_fraction", plant.liquid_fraction},
                        {"altitude", fmt::format("{:.0f}m", plant.altitude / units::m)}};
  if (plant.capacity)
    constants.insert("capacity", fmt::format("{:.0f}W", *plant.capacity / units::W));
  for (const PlantKey& key : plant_design_keys())
    constants.insert(key.name, plant.design.*key.constant);
  const PlantFit& fit = plant.fit.value();
  const toml::table facts{{"site", fit.site},
                          {"from", format_rfc3339(fit.period.begin)},
                          {"to", format_rfc3339(fit.period.end)},
                          {"hours", fit.hours},
                          {"measured_pue", fit.measured_pue},
                          {"held_out_error", fit.held_out_error},
                          {"coldest_c", fit.coldest_c},
                          {"warmest_c", fit.warmest_c}};
  return '\n' + toml_text({"cooling"}, constants) + '\n' + toml_text({"cooling", "fit"}, facts);
}

/// A constant that a later release adds keeps its default in `plant`.
CoolingPlant read_fitted_plant(const TomlTable& table, CoolingPlant plant) {
  update_plant(table, plant);
  plant.liquid_fraction = table.need("liquid_fraction", share_in(0, 1));
  plant.altitude = table.need("altitude", parse_altitude);
  const auto time = [](std::string_view text) {
    Warnings ignored;
    return parse_time(text, {}, ignored);
  };
  const TomlTable facts = table.table("fit");
  plant.fit = PlantFit{.site = printable(facts.need("site", parse_text)),
                       .period = {facts.need("from", time), facts.need("to", time)},
                       .hours = facts.need("hours", integer_in(1, 100'000'000)),
                       .measured_pue = facts.need("measured_pue", number_in(1, 10)),
                       .held_out_error = facts.need("held_out_error", number_in(0, 1e3)),
                       .coldest_c = facts.need("coldest_c", number_in(-100, 100)),
                       .warmest_c = facts.need("warmest_c", number_in(-100, 100))};
  return plant;
}

std::vector<CurvePoint> read_curve_points(const TomlTable& table) {
  const std::vector<std::string> cells = table.list("points");
  const auto number = [&](std::size_t i) { return number_in(1e-6, 1e5)(cells[i]).value_or(0); };
  std::vector<CurvePoint> points;
  CurvePoint last;
  for (std::size_t i = 0; i + 2 < cells.size(); i += 3) {
    const CurvePoint point{number(i), number(i + 1), number(i + 2)};
    if (point.setting <= last.setting || point.speed < last.speed || point.power < last.power ||
        point.speed == 0 || point.power == 0) {
      break;
    }
    points.push_back(point);
    last = point;
  }
  if (points.size() >= 2 && points.size() * 3 == cells.size()) return points;
  table.fail("points",
             "points must be two or more rising [setting, speed, watts]; write the file again "
             "with joulepod calibrate");
  return {};
}

/// The [sweep.GPU.WORK.KNOB] tables.
std::vector<SiteCurve> read_site_curves(const TomlTable& file) {
  std::vector<SiteCurve> curves;
  const TomlTable gpus = file.table("sweep");
  for (const std::string& gpu : gpus.keys()) {
    for (const auto& [work_name, work] : curve_work_names) {
      const TomlTable knobs = gpus.table(gpu).table(work_name);
      for (const auto& [knob_name, knob] : knob_names) {
        if (!knobs.has(knob_name)) continue;
        const TomlTable table = knobs.table(knob_name);
        SiteCurve curve{.gpu = printable(gpu),
                        .work = work,
                        .knob = knob,
                        .source = printable(table.need("source", parse_text)),
                        .points = read_curve_points(table)};
        if (curve.source.starts_with(scaled_curve_source)) curve.origin = CurveOrigin::receipts;
        if (!curve.points.empty()) curves.push_back(std::move(curve));
      }
    }
  }
  return curves;
}

/// The [host.GPU] tables.
std::map<std::string, Power> read_host_power(const TomlTable& file) {
  std::map<std::string, Power> powers;
  const TomlTable gpus = file.table("host");
  for (const std::string& gpu : gpus.keys())
    powers[gpu] = gpus.table(gpu).need("power_per_gpu", parse_power);
  return powers;
}

Result<std::vector<TimedCollective>> read_collectives(const std::vector<std::string>& cells) {
  if (cells.size() % 5 != 0) return bad_input("each needs five values");
  std::vector<TimedCollective> timed;
  for (std::size_t i = 0; i < cells.size(); i += 5) {
    TimedCollective& each = timed.emplace_back();
    each.collective = TRY(parse_named(nccl_collective_names, cells[i], "collective"));
    each.ranks = TRY(integer_in(2, limits::gpus)(cells[i + 1]));
    each.nodes = TRY(integer_in(1, each.ranks)(cells[i + 2]));
    each.size = TRY(number_in(1, 1e15)(cells[i + 3])) * units::byte;
    each.time = TRY(number_in(1e-3, 1e12)(cells[i + 4])) * microsecond;
  }
  return timed;
}

/// Replaces the file atomically where it can, so that a full disk does not lose earlier data.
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

Result<void> check_calibration_version(const TomlTable& file) {
  const auto version = file.get(calibration_version_key, integer_in(1, 1'000'000));
  if (!version) {
    return bad_input("{}: not a calibration, as it has no {}; name a file that calibrate wrote",
                     file.where(calibration_version_key), calibration_version_key);
  }
  if (*version <= calibration_version) return {};
  return bad_input(
      "{}: a later release wrote this calibration, as version {}; upgrade joulepod, or calibrate "
      "again",
      file.where(calibration_version_key), *version);
}

Result<void> add_calibration(const TomlTable& file, Catalog& catalog) {
  TRY(check_calibration_version(file));
  for (const SiteCurve& curve : read_site_curves(file)) catalog.add(curve);
  for (const auto& [gpu, power] : read_host_power(file)) {
    for (SystemSpec& system : catalog.systems) {
      if (system.gpu.name == gpu) system.host_power = power * system.gpus_per_node;
    }
  }
  // Only the models of time and the site read these; asking for them marks them as known keys.
  for (const char* key : {"collectives", "runs", "serving", "cooling"}) std::ignore = file.has(key);
  return {};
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
  calibration.serving_runs = file.table("serving").list("rows");
  if (file.has("cooling"))
    calibration.plant =
        read_fitted_plant(file.table("cooling"), TRY(load_cooling_defaults()).plant);
  TRY(file.finish());
  return calibration;
}

Result<void> write_calibration(const Calibration& calibration) {
  std::string text = "# Written by joulepod calibrate.\n";
  text += toml_text({}, toml::table{{calibration_version_key, calibration_version}});
  for (const SiteCurve& curve : calibration.curves) text += curve_text(curve);
  for (const auto& [gpu, power] : calibration.host_power) text += host_text(gpu, power);
  for (const auto& [gpu, timed] : calibration.collectives) text += collectives_text(gpu, timed);
  if (!calibration.runs.empty()) text += run_rows_text("runs", calibration.runs);
  if (!calibration.serving_runs.empty()) text += run_rows_text("serving", calibration.serving_runs);
  if (calibration.plant) text += plant_text(*calibration.plant);
  if (text.size() > limits::settings_file_bytes) {
    return bad_input("{} would pass the limit of {} bytes; keep fewer measurements, in a new file",
                     calibration.path, limits::settings_file_bytes);
  }
  return replace_whole(calibration.path, text);
}

}  // namespace joulepod
