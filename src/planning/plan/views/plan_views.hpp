#pragma once

#include <string>

#include "planning/plan/planner.hpp"

// A training job's plan as text for a terminal, as JSON and as a page.
namespace joulepod {

struct PlanView {
  const PlanRequest& request;
  const Plan& plan;
  Instant now;

  [[nodiscard]] Objective traded() const {
    return traded_for_time(request.goal.objective, request.site);
  }
};

std::string plan_text(const PlanView& view);
std::string plan_json(const PlanView& view, const Warnings& warnings);
std::string plan_html(const PlanView& view, const Warnings& warnings);

}  // namespace joulepod
