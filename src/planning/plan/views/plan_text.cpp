#include "base/formats/human.hpp"
#include "planning/plan/views/plan_sections.hpp"
#include "planning/plan/views/plan_views.hpp"

namespace joulepod {

std::string plan_text(const PlanView& view) {
  std::string text = wrapped(plan_headline(view)) + wrapped(plan_timing(view)) + '\n' +
                     wrapped(plan_subtitle(view)) + to_text(plan_comparison(view)) +
                     "\nWhat each lever saves\n" + to_text(lever_sheet(view)) +
                     fmt::format("\nFrontier of finish time against {} (* recommended)\n",
                                 name_of(view.traded())) +
                     to_text(frontier_sheet(view)) + notes_text(plan_notes(view)) +
                     "\nSubmit with\n" + sbatch_command(view);
  if (const std::string flags = megatron_command(view); !flags.empty())
    text += "Megatron flags\n" + flags;
  return text + "\nAssumptions\n" + to_text(plan_sources(view));
}

}  // namespace joulepod
