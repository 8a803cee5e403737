#include "planning/study/views/study_views.hpp"

namespace joulepod::study {

std::string study_text(const StudyView& view) {
  std::string text =
      wrapped(view.study.name() + ": " + counts_words(view)) + '\n' + wrapped(study_headline(view));
  std::vector<std::string> notes;
  if (view.findings) {
    const Findings& findings = *view.findings;
    text += '\n' + to_text(lever_sheet(findings.levers, findings)) + '\n' +
            wrapped(reference_words(view));
    if (findings.schedules.size() > 1)
      text += '\n' + to_text(schedule_sheet(findings)) + '\n' + wrapped(schedule_words(findings));
    notes = {start_hour_words(findings), communication_words(findings), pue_target_words(view)};
  }
  if (view.summary.lowest) text += '\n' + to_text(extremes_sheet(view));
  text += '\n';
  for (const std::string& note : study_notes(view)) notes.push_back(note);
  for (const std::string& note : notes) text += wrapped(note, "- ", "  ");
  if (view.findings) text += "\nAt the reference point:\n" + to_text(study_sources(view));
  return text;
}

}  // namespace joulepod::study
