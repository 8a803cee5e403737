#pragma once

#include "base/formats/json.hpp"
#include "planning/plan/planner.hpp"

// The JSON of a training job that `plan` and `predict` share. Its keys are a public interface.
namespace joulepod {

Json layout_json(const std::optional<Layout>& layout);
/// Null for a synchronous layout.
Json local_steps_json(const Job& job, const Configuration& configuration);
Json step_json(const StepTime& step);
Json memory_json(const std::optional<MemoryUse>& memory);
Json load_json(const JobLoad& load, const Cluster& cluster);

}  // namespace joulepod
