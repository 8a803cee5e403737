#include "operation/schedulers/slurm/gres.hpp"

#include <algorithm>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/host_list.hpp"
#include "base/formats/text_file.hpp"
#include "base/formats/values.hpp"
#include "inputs/slurm_conf/conf_file.hpp"

namespace joulepod {
namespace {

std::optional<int> minor_of(const std::string& path) {
  constexpr std::string_view stem = "nvidia";
  const std::size_t found = path.rfind(stem);
  if (found == std::string::npos) return std::nullopt;
  const auto minor = integer_in(0, 4096)(path.substr(found + stem.size()));
  return minor ? std::optional(*minor) : std::nullopt;
}

GresOrder order_under(const std::string& autodetect) {
  if (contains(autodetect, "nvml") || autodetect == "full") return GresOrder::nvml;
  return contains(autodetect, "nvidia") ? GresOrder::by_minor : GresOrder::as_listed;
}

Result<bool> is_for_node(const ConfLine& line, const std::string& node) {
  const auto names = line.get("nodename");
  return !names || std::ranges::count(TRY(expand_hosts(*names)), node) > 0;
}

Result<void> add_devices(const ConfLine& line, GresDevices& devices) {
  if (lower(line.get("name").value_or("")) == "shard") devices.has_shards = true;
  if (lower(line.get("name").value_or("")) != "gpu") return {};
  // MultipleFiles lists the files of one MIG slice, its board's among them.
  for (const std::string& file : TRY(expand_hosts(line.get("multiplefiles").value_or("")))) {
    if (const auto minor = minor_of(file)) devices.minors.push_back(*minor);
  }
  for (const std::string& file : TRY(expand_hosts(line.get("file").value_or("")))) {
    const auto minor = minor_of(file);
    if (!minor) return bad_input("{} names no GPU; write File=/dev/nvidiaN", quote(file));
    devices.minors.push_back(*minor);
  }
  if (devices.minors.size() <= limits::gpus) return {};
  return bad_input("there are more GPUs than the limit of {}", limits::gpus);
}

}  // namespace

Result<GresDevices> read_gres(const std::string& path, const std::string& node) {
  GresDevices devices;
  bool has_own_order = false;
  for (const ConfLine& line : TRY(read_conf(path))) {
    if (!TRY(located(line.where(), is_for_node(line, node)))) continue;
    TRY(located(line.where(), add_devices(line, devices)));
    // The node's own AutoDetect beats the one for all nodes, wherever that stands.
    const auto autodetect = line.get("autodetect");
    if (!autodetect || has_own_order) continue;
    devices.order = order_under(lower(*autodetect));
    has_own_order = line.get("nodename").has_value();
  }
  return devices;
}

}  // namespace joulepod
