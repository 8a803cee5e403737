#include "apps/cli/doctor/doctor.hpp"
#include "apps/cli/command.hpp"
#include "base/formats/record.hpp"
#include "base/formats/sheet.hpp"

namespace joulepod {

namespace {

std::string checkups_text(const std::vector<Checkup>& checkups) {
  Sheet sheet{{}, "lll"};
  for (const Checkup& each : checkups) {
    sheet.rows.push_back({std::string(name_in(check_level_names, each.severity)), each.check,
                          printable(each.message)});
    if (!each.remedy.empty()) sheet.rows.push_back({"", "", "Fix: " + each.remedy});
  }
  return to_text(sheet);
}

}  // namespace

void add_doctor(const Command& root) {
  const auto settings = std::make_shared<NodeSettings>();
  const Command command =
      root.subcommand("doctor", "Check this node's driver, config and Slurm settings");
  command.options(node_keys, *settings);
  command.action([settings](Context& context) -> Result<Output> {
    const std::vector<Checkup> checkups = check_node(*settings);
    const bool healthy = std::ranges::count(checkups, CheckLevel::error, &Checkup::severity) == 0;
    return Output{context.json
                      ? to_text(Json{{"healthy", healthy}, {"checks", to_record(checkups)}})
                      : checkups_text(checkups),
                  healthy ? 0 : 1};
  });
}

}  // namespace joulepod
