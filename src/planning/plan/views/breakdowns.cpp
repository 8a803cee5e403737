#include "planning/plan/views/breakdowns.hpp"

#include "base/formats/human.hpp"

namespace joulepod {
namespace {

std::string capitalised(std::string_view word) {
  return static_cast<char>(word[0] - 'a' + 'A') + std::string(word.substr(1));
}

}  // namespace

Breakdown step_breakdown(const Option& option) {
  const StepTime& step = option.load.step;
  if (!option.configuration.layout) {
    return {breakdown_part("Compute", step.compute_bound_time()),
            breakdown_part("Communication", step.waiting_time(), "b")};
  }
  Breakdown parts;
  bool waiting = false;
  for (const StepPart& part : step_parts) {
    waiting = waiting || part.time == &StepTime::tensor;
    parts.push_back(breakdown_part(part.label, step.*part.time, waiting ? "b" : "a"));
  }
  return parts;
}

Breakdown memory_breakdown(const MemoryUse& memory) {
  return {breakdown_part("Weights", memory.weights), breakdown_part("Gradients", memory.gradients),
          breakdown_part("Optimiser state", memory.optimizer),
          breakdown_part("Activations", memory.activations),
          breakdown_part("Cache and fragmentation", memory.overhead, "muted")};
}

Breakdown energy_breakdown(const PlanOutcome& outcome) {
  const JobLoad& load = outcome.option.load;
  const Footprint& total = outcome.footprint;
  Breakdown parts;
  for (const Phase& phase : load.phases) {
    parts.push_back(breakdown_part(fmt::format("GPUs: {}", phase.name),
                                   load.gpus * phase.gpu_power * phase.duration));
  }
  parts.push_back(breakdown_part("Hosts", load.host_power * load.duration(), "b"));
  parts.push_back(breakdown_part("Switches and optics", load.network_power * load.duration(), "b"));
  if (total.distribution) {
    parts.push_back(breakdown_part("Cooling", total.cooling().value(), "muted"));
    parts.push_back(breakdown_part("Power distribution", *total.distribution, "muted"));
  } else {
    parts.push_back(breakdown_part("Cooling and distribution", total.facility - total.it, "muted"));
  }
  return parts;
}

Sheet to_sheet(const Breakdown& breakdown, std::string title) {
  double sum = 0;
  for (const html::Bar& part : breakdown) sum += part.size;
  Sheet sheet{{std::move(title), "", ""}, "lrr"};
  for (const html::Bar& part : breakdown) {
    if (part.size > sum / 2000)
      sheet.rows.push_back({part.label, part.value, format_share(part.size / sum)});
  }
  return sheet;
}

Power per_node(Power it, const JobLoad& load, const Cluster& cluster) {
  return it * cluster.system.gpus_per_node / load.gpus;
}

Sheet phase_sheet(const JobLoad& load, const Cluster& cluster) {
  Sheet sheet{{"Phase", "Time", "A GPU", "A node", "All IT"}, "lrrrr"};
  const auto add = [&](std::string name, Duration time, Power it) {
    sheet.rows.push_back({std::move(name), format(time),
                          format((it - load.host_power - load.network_power) / load.gpus),
                          format(per_node(it - load.network_power, load, cluster)), format(it)});
  };
  for (const Phase& phase : load.phases) {
    if (phase.duration > Duration{})
      add(capitalised(phase.name), phase.duration, load.it_power(phase));
  }
  add("Whole job, mean", load.duration(), load.mean_power());
  return sheet;
}

}  // namespace joulepod
