#include "operation/schedulers/slurm/setup/setup.hpp"

#include <algorithm>
#include "base/core/text.hpp"
#include "base/formats/text_file.hpp"
#include "base/os/users.hpp"
#include "operation/schedulers/slurm/nodes.hpp"
#include "operation/schedulers/slurm/setup/hook_lines.hpp"
#include "operation/schedulers/slurm/setup/hook_setup.hpp"
#include "operation/schedulers/slurm/setup/mail_setup.hpp"
#include "operation/schedulers/slurm/setup/plugstack.hpp"
#include "operation/schedulers/slurm/setup/power_save.hpp"

namespace joulepod {
namespace {

/// Adds each item to a key's list, unless the list has one of its name.
Result<void> add_to_list(const SetupOptions& options, const std::vector<ConfLine>& conf,
                         const std::string& key, std::vector<std::string> items, SetupPlan& plan) {
  std::erase_if(items, [&](const std::string& item) {
    return conf_lists(conf, lower(key), item.substr(0, item.find(':')));
  });
  if (items.empty()) return {};
  if (const auto list = conf_value(conf, lower(key)); list && !list->empty())
    items.insert(items.begin(), *list);
  plan.activating_steps.push_back(
      TRY(setting_step(options.slurm_conf, line_with(conf, lower(key)), key, join(items, ","))));
  return {};
}

/// Lua allows nothing after a last `return`, so the line goes before that.
SetupStep loading_step(const std::string& sites_own, const std::string& ours) {
  SetupStep step{.path = sites_own, .text = fmt::format("dofile({})\n", lua_string(ours))};
  const std::string text = text_or_nothing(sites_own);
  const std::vector<std::string_view> lines = split(text, '\n');
  for (std::size_t number = lines.size(); number > 0; --number) {
    const std::string_view line = trim(lines[number - 1]);
    if (line.empty() || line.starts_with("--")) continue;
    if (line.starts_with("return")) step.before = static_cast<int>(number);
    break;
  }
  return step;
}

Result<void> plan_job_submit(const SetupOptions& options, const std::vector<ConfLine>& conf,
                             SetupPlan& plan) {
  const JobSubmitSettings& settings = options.job_submit.value();
  const std::string sites_own = path_beside(options.slurm_conf, "job_submit.lua");
  const std::string ours = path_beside(options.slurm_conf, "joulepod_submit.lua");
  if (const std::string script = job_submit_script(settings); text_or_nothing(ours) != script)
    plan.steps.push_back({.kind = SetupStep::Kind::file, .path = ours, .text = script});
  if (!contains(text_or_nothing(sites_own), file_name(ours)))
    plan.steps.push_back(loading_step(sites_own, ours));
  if (!conf_lists(conf, "jobsubmitplugins", "job_submit/lua"))
    TRY(add_to_list(options, conf, "JobSubmitPlugins", {"lua"}, plan));
  if (!settings.license) return {};
  TRY(add_to_list(options, conf, "Licenses",
                  {fmt::format("{}:{}", *settings.license, all_license_watts)}, plan));
  return {};
}

void plan_scheduler_parameters(const SetupOptions& options, const std::vector<ConfLine>& conf,
                               SetupPlan& plan) {
  std::vector<std::string> items;
  std::vector<std::string> risks;
  if (options.job_submit && options.job_submit->license) {
    items.emplace_back("bf_licenses");
    risks.emplace_back("small jobs can starve a large one of watts");
  }
  if (options.power_save) {
    items.insert(items.end(), {"pack_serial_at_end", "bf_busy_nodes"});
    risks.emplace_back("small jobs keep more nodes awake");
  }
  // Sites often spread this list over several lines, and all else works without the items.
  if (add_to_list(options, conf, "SchedulerParameters", items, plan)) return;
  plan.warnings.push_back(fmt::format("{}: add {} to SchedulerParameters, or {}",
                                      line_with(conf, "schedulerparameters")->where(),
                                      join(items, ","), join(risks, " and ")));
}

void plan_plugin(const SetupOptions& options, const std::vector<ConfLine>& conf, SetupPlan& plan) {
  const std::string plugstack = plugstack_path(options.slurm_conf, conf);
  if (plugin_line_in(plugstack)) return;
  std::string line = "optional " + options.plugin;
  for (const std::string& argument : options.plugin_arguments) line += ' ' + argument;
  plan.steps.push_back({.path = plugstack, .text = line + '\n'});
}

}  // namespace

bool may_have_other_hosts(const std::vector<ConfLine>& conf) {
  const auto nodes = nodes_in_conf(conf);
  // MaxNodeCount lets nodes join that slurm.conf does not list.
  if (!nodes || conf_value(conf, "maxnodecount")) return true;
  const std::string this_host = short_host_name();
  return std::ranges::any_of(*nodes, [&](const auto& entry) {
    return entry.second.host != "localhost" && entry.second.host != this_host;
  });
}

std::vector<SetupStep> SetupPlan::due_steps() const {
  std::vector<SetupStep> due = steps;
  if (!awaits_activation) due.insert(due.end(), activating_steps.begin(), activating_steps.end());
  return due;
}

Result<SetupPlan> plan_setup(const SetupOptions& options, const std::vector<ConfLine>& conf) {
  SetupPlan plan;
  for (const char* key : {"Prolog", "Epilog"}) TRY(plan_hook(options, conf, key, plan));
  if (!prolog_runs_at_allocation(conf))
    TRY(add_to_list(options, conf, "PrologFlags", {"Alloc"}, plan));
  plan_plugin(options, conf, plan);
  if (options.job_submit) TRY(plan_job_submit(options, conf, plan));
  if (options.power_save) TRY(plan_power_save(options, conf, plan));
  if (options.mail) TRY(plan_mail(options, conf, plan));
  plan_scheduler_parameters(options, conf, plan);
  plan.awaits_activation =
      !options.activate && !plan.needed_on_nodes.empty() && may_have_other_hosts(conf);
  return plan;
}

}  // namespace joulepod
