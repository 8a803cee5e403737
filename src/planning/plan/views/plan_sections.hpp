#pragma once

#include "planning/plan/views/outcome_sections.hpp"
#include "planning/plan/views/plan_views.hpp"

// The words and tables of a plan, for the terminal and the page alike.
namespace joulepod {

PlanLevers levers_of(const Plan& plan);

/// "llama3-70b (70.6B parameters), 20.0B tokens in 1590 steps, bf16"
std::string job_words(const Job& job);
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
