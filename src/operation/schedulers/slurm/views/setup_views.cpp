#include "operation/schedulers/slurm/views/setup_views.hpp"

#include "base/core/text.hpp"

namespace joulepod {
namespace {

constexpr std::array<Named<SetupStep::Kind>, 3> setup_step_kinds{
    {{"script", SetupStep::Kind::script},
     {"file", SetupStep::Kind::file},
     {"line", SetupStep::Kind::line}}};

Json setup_steps_json(const std::vector<SetupStep>& steps) {
  Json list = Json::array();
  for (const SetupStep& step : steps) {
    list.push_back({{"kind", name_in(setup_step_kinds, step.kind)},
                    {"path", step.path},
                    {"text", step.text},
                    {"replaces_line", step.replaces == 0 ? Json() : Json(step.replaces)},
                    {"before_line", step.before == 0 ? Json() : Json(step.before)}});
  }
  return list;
}

std::string place_of_step(const SetupStep& step) {
  if (step.kind == SetupStep::Kind::script) return "The executable file " + step.path;
  if (step.kind == SetupStep::Kind::file) return "The file " + step.path;
  if (step.replaces > 0) return fmt::format("In place of line {} of {}", step.replaces, step.path);
  if (step.before > 0) return fmt::format("Before line {} of {}", step.before, step.path);
  return "At the end of " + step.path;
}

std::string setup_steps_text(const std::vector<SetupStep>& steps, std::string_view when) {
  std::string text;
  for (const SetupStep& step : steps)
    text += fmt::format("# {}{}:\n{}\n", place_of_step(step), when, step.text);
  return text;
}

std::string how_to_activate(const SetupPlan& plan) {
  std::string text =
      "# slurm.conf is not changed yet, since Slurm would drain a node that lacks these scripts:\n";
  for (const std::string& path : plan.needed_on_nodes) text += "#   " + path + '\n';
  text += plan.slurm_sends_scripts
              ? "# 1. Slurm will send them to configless nodes. Copy them to any other node.\n"
              : "# 1. Copy them to every node, also those with no GPU or no joulepod.\n";
  return text + "# 2. Run this command again with --install --activate.\n";
}

}  // namespace

Json setup_json(const SetupPlan& plan, bool installed) {
  return {{"installed", installed},
          {"steps", setup_steps_json(plan.due_steps())},
          {"steps_on_activation",
           plan.awaits_activation ? setup_steps_json(plan.activating_steps) : Json::array()},
          {"needed_on_nodes", plan.needed_on_nodes}};
}

std::string setup_text(const SetupPlan& plan, bool installed) {
  const std::vector<SetupStep> due = plan.due_steps();
  std::string text = setup_steps_text(due, "");
  if (plan.awaits_activation) text += setup_steps_text(plan.activating_steps, ", with --activate");
  if (text.empty()) return "Slurm calls joulepod already; there is nothing to do.\n";
  if (!due.empty()) {
    text += installed ? "# Installed.\n"
                      : "# Nothing is changed. Add --install to make these changes.\n";
  }
  if (plan.awaits_activation) return text + how_to_activate(plan);
  if (!installed) return text;
  return text +
         "# Give every host that keeps its own copies the changed files, slurm.conf last.\n"
         "# Then restart slurmctld, run scontrol reconfigure, and restart slurmd.\n";
}

}  // namespace joulepod
