#pragma once

#include "base/formats/json.hpp"
#include "model/pod/cluster_views.hpp"
#include "model/site/site_views.hpp"
#include "planning/plan/planner.hpp"

// The pieces of JSON that several commands share. Their keys are part of the public interface.
namespace joulepod {

Json layout_json(const std::optional<Layout>& layout);
Json step_json(const StepTime& step);
Json memory_json(const std::optional<MemoryUse>& memory);
Json load_json(const JobLoad& load, const Cluster& cluster);

}  // namespace joulepod
