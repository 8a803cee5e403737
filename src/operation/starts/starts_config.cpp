#include "operation/starts/starts_config.hpp"

#include "base/formats/setting.hpp"

namespace joulepod {

StartsConfig read_starts_config(ConfigFile& file) {
  const TomlTable table = file.table(Section::starts);
  StartsConfig starts;
  table.update("enabled", parse_bool, starts.enabled);
  table.update("interval", duration_in(0.2 * units::s, 10 * units::min), starts.interval);
  table.update("most_share", share_in(0.01, 1), starts.most_share);
  return starts;
}

}  // namespace joulepod
