#include "operation/activity/constants.hpp"

#include "base/formats/toml.hpp"
#include "base/formats/values.hpp"

namespace joulepod {
namespace {

Result<ActivityConstants> load_activity_constants() {
  const TomlTable file = TRY(TomlTable::built_in("activity.toml"));
  const TomlTable counters = file.table("counters");
  const TomlTable memory = file.table("memory");
  const TomlTable straggler = file.table("straggler");
  const Parser<double> share = share_in(0, 1);
  const ActivityConstants constants{
      .quiet = counters.need("quiet", share),
      .busy = counters.need("busy", share),
      .no_traffic = counters.need("no_traffic", share),
      .no_arithmetic = counters.need("no_arithmetic", share),
      .transfer = counters.need("transfer", parse_bandwidth),
      .near_idle = file.table("power").need("near_idle", share),
      .least_of_a_process = memory.need("least_of_a_process", parse_bytes),
      .least_of_an_unlisted_process = memory.need("least_of_an_unlisted_process", parse_bytes),
      .straggler_clock_gap = straggler.need("clock_gap", share),
      .straggler_held_back = straggler.need("held_back", share)};
  TRY(file.finish());
  return constants;
}

}  // namespace

const ActivityConstants& activity_constants() {
  static const ActivityConstants constants = load_activity_constants().value();
  return constants;
}

}  // namespace joulepod
