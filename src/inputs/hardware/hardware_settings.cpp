#include "inputs/hardware/hardware_settings.hpp"

#include "inputs/hardware/catalog_file.hpp"
#include "inputs/hardware/cluster_file.hpp"

namespace joulepod {

Result<Catalog> catalog_of(const HardwareSettings& settings) {
  // Any other file would be taken for a part of the catalogue.
  if (settings.calibration)
    TRY(check_calibration_version(TRY(TomlTable::read(settings.calibration->path()))));

  std::vector<std::string> files;
  for (const OptionalSetting& file : {settings.catalog, settings.calibration}) {
    if (file) files.push_back(file->path());
  }
  return load_catalog(files);
}

Result<Cluster> cluster_of(const HardwareSettings& settings, std::string_view name) {
  if (!settings.cluster) {
    return bad_input(
        "{}: no cluster is named; add cluster = \"dgx-h100:32\" under [plan], or --cluster", name);
  }
  const Catalog catalog = TRY(catalog_of(settings));
  return settings.cluster->read([&](std::string_view spec) {
    return load_cluster(std::string(spec), catalog, settings.cluster->file);
  });
}

Result<Calibration> calibration_of(const HardwareSettings& settings) {
  return settings.calibration ? read_calibration(settings.calibration->path()) : Calibration{};
}

}  // namespace joulepod
