#include "inputs/hardware/catalog_file.hpp"

#include "inputs/hardware/calibration.hpp"

namespace joulepod {

Result<Catalog> load_catalog(const std::vector<std::string>& user_files) {
  Catalog catalog = TRY(load_catalog());
  for (const std::string& path : user_files) {
    const TomlTable file = TRY(TomlTable::read(path));
    if (file.has(calibration_version_key)) {
      TRY(add_calibration(file, catalog));
    } else {
      catalog.add(file);
    }
    TRY(file.finish());
  }
  return catalog;
}

}  // namespace joulepod
