#pragma once

#include "planning/plan/planner.hpp"
#include "planning/plan/views/outcome_story.hpp"

// The words and tables of a plan, for the terminal and the page alike.
namespace joulepod {

struct PlanView {
  const PlanRequest& request;
  const Plan& plan;
  Instant now;
  std::size_t layouts_costed = 0;
  Duration search_cpu_time;

  [[nodiscard]] Objective traded() const {
    return traded_for_time(request.goal.objective, request.site);
  }
};

PlanLevers levers_of(const Plan& plan);

/// "llama3-70b (70.6B parameters), 20.0B tokens in 1590 steps, bf16"
std::string job_words(const Job& job);
/// "a 640 W cap" or "the GPU's own limits".
std::string throttle_words(Profile profile, const PowerCurve& curve);
/// "max-q-training: a 640 W cap"
std::string profile_words(Profile profile, const PowerCurve& curve);
std::string curve_words(const GpuSpec& gpu);
/// Where the figures come from: `own` rows, then GPU power, the calibration and the site.
Sheet sources_sheet(const std::vector<std::vector<std::string>>& own, const GpuSpec& gpu,
                    const std::optional<std::string>& calibration, const Site& site);
/// A line that names the calibration; empty without one.
std::string calibration_text_line(const std::optional<std::string>& calibration);
/// The sbatch line that runs `script`.
std::string sbatch_command(std::vector<std::string> options, bool later, std::string script);
/// What local steps cost and how to launch them, or why they are not used. Empty unless the job
/// allows them.
std::string local_steps_note(const Job& job, const Configuration& configuration);

std::string plan_subtitle(const PlanView& view);
std::string plan_headline(const PlanView& view);
std::string plan_timing(const PlanView& view);
Sheet plan_comparison(const PlanView& view);
Sheet lever_sheet(const PlanView& view);
Sheet frontier_sheet(const PlanView& view);
std::vector<std::string> plan_notes(const PlanView& view);
Sheet plan_sources(const PlanView& view);
std::string sbatch_command(const PlanView& view);
/// Empty for a job with a known step time.
std::string megatron_command(const PlanView& view);

}  // namespace joulepod
