#include "base/formats/human.hpp"
#include "planning/plan/views/views.hpp"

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

std::string when_text(const WhenView& view) {
  const StartAdvice& advice = view.advice;
  std::string start = start_words(advice.recommended, view.goal, view.now);
  if (start.ends_with(',')) start.pop_back();
  const std::string hidden =
      view.known_until
          ? fmt::format(" Data from {} UTC on is hidden, so figures after that are forecast.",
                        format_time(*view.known_until))
          : "";
  Sheet sources = site_sources(view.site);
  sources.rows.insert(sources.rows.begin(),
                      {"Baseline", "the same job, started at the earliest time"});
  return wrapped(fmt::format(
             "{}: {}.{}", start,
             saving_words(advice.baseline, advice.recommended, view.goal, view.site), hidden)) +
         '\n' + to_text(comparison(advice.baseline, advice.recommended, view.site)) +
         notes_text(start_notes(advice.baseline, advice.recommended, advice.latest_start, view.goal,
                                view.site)) +
         "\nAssumptions\n" + to_text(sources);
}

}  // namespace joulepod
