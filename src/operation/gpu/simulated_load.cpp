#include "operation/gpu/simulated_load.hpp"

namespace joulepod {
namespace {

constexpr Bandwidth gigabyte_a_second = units::GB / units::s;

/// The levels are assumed. Only their ratio to the speed matters to what reads them.
void add_work(Work work, double duty, double speed, GpuCounters& counters) {
  const bool is_compute = work == Work::compute_bound;
  const double rate = duty * speed;
  counters.utilisation = duty;
  counters.sm = duty * (is_compute ? 0.9 : 0.6);
  counters.tensor = rate * (is_compute ? 0.55 : 0.1);
  counters.floating_point = rate * 0.05;
  counters.dram = rate * (is_compute ? 0.3 : 0.7);
  counters.memory_utilisation = counters.dram;
  counters.nvlink = rate * (is_compute ? 40 : 5) * gigabyte_a_second;
  counters.pcie = rate * 0.1 * gigabyte_a_second;
}

}  // namespace

GpuCounters counters_of(const SimulatedLoad& load, const OperatingPoint& point) {
  const bool has_process = load.recorded || load.work || load.waiting != Waiting::empty;
  GpuCounters counters{.utilisation = 0,
                       .memory_utilisation = 0,
                       .processes = has_process ? 1 : 0,
                       .memory_used = has_process ? 30 * units::GiB : Bytes{},
                       .sm_clock = point.clock,
                       .power = point.power,
                       .sm = 0,
                       .tensor = 0,
                       .floating_point = 0,
                       .dram = 0,
                       .nvlink = Bandwidth{},
                       .pcie = Bandwidth{}};
  if (load.recorded) {
    counters.utilisation = load.recorded->utilisation;
    counters.dram = load.recorded->dram;
    counters.memory_utilisation = load.recorded->memory_utilisation.value_or(load.recorded->dram);
    counters.floating_point = load.recorded->floating_point;
  } else if (load.work) {
    add_work(*load.work, load.duty, point.speed, counters);
  } else if (load.waiting == Waiting::spinning) {
    counters.utilisation = 1;
    counters.sm = 0.15;
  } else if (load.waiting == Waiting::copying) {
    counters.pcie = 10 * gigabyte_a_second;
  }
  return counters;
}

double waiting_power_share(Waiting waiting) {
  // An H100 draws 69 W with no context, 117 W with one, and 152 W in a hung collective (measured).
  if (waiting == Waiting::empty) return 0;
  return waiting == Waiting::loaded ? 0.07 : 0.12;
}

}  // namespace joulepod
