#pragma once

#include "base/formats/json.hpp"
#include "model/pod/cluster.hpp"
#include "planning/plan/choice.hpp"
#include "planning/plan/views/outcome_sections.hpp"

// The JSON that `when` and the plans of training and inference share.
namespace joulepod {

/// What opens an answer: the goal and the site.
Json question_json(const Goal& goal, const Site& site, Instant last_finish);
Json outcome_json(const Outcome& outcome, const Site& site);
/// With the profile and the GPUs.
Json outcome_json(const Outcome& outcome, const Site& site, const Contender& contender,
                  const Cluster& cluster);
Json lever_json(const PlanLever& lever);

}  // namespace joulepod
