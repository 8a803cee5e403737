#include "views/setup_views.hpp"

namespace joulepod {

Json setup_json(const std::vector<SetupStep>& steps, bool installed) {
  Json list = Json::array();
  for (const SetupStep& step : steps) {
    list.push_back({{"kind", step.kind == SetupStep::Kind::script ? "script"
                             : step.kind == SetupStep::Kind::file ? "file"
                                                                  : "line"},
                    {"path", step.path},
                    {"text", step.text},
                    {"replaces_line", step.replaces == 0 ? Json() : Json(step.replaces)}});
  }
  return {{"installed", installed}, {"steps", list}};
}

std::string setup_text(const std::vector<SetupStep>& steps, bool installed) {
  if (steps.empty()) return "Slurm calls joulepod already; there is nothing to do.\n";
  std::string text;
  for (const SetupStep& step : steps) {
    const std::string place =
        step.kind == SetupStep::Kind::script ? "The executable file " + step.path
        : step.kind == SetupStep::Kind::file ? "The file " + step.path
        : step.replaces == 0                 ? "At the end of " + step.path
                             : fmt::format("In place of line {} of {}", step.replaces, step.path);
    text += fmt::format("# {}:\n{}\n", place, step.text);
  }
  return text + (installed ? "# Installed. Put the same files on every node, then restart "
                             "slurmctld and slurmd.\n"
                           : "# Nothing is changed. Add --install to make these changes.\n");
}

}  // namespace joulepod
