#include "model/workload/training.hpp"

namespace joulepod {

std::string describe(const Layout& layout) {
  std::string text = fmt::format("tp {}", layout.tp);
  if (layout.cp > 1) text += fmt::format(", cp {}", layout.cp);
  text += fmt::format(", pp {}", layout.pp);
  if (layout.vp > 1) text += fmt::format(" (vp {})", layout.vp);
  text += fmt::format(", dp {}", layout.dp);
  if (layout.ep > 1) text += fmt::format(" (ep {})", layout.ep);
  text += fmt::format(", micro-batch {}, {}", layout.micro_batch,
                      layout.sharding == Sharding::none ? "unsharded" : name_of(layout.sharding));
  if (layout.recompute != Recompute::none) {
    text += fmt::format(", {} recompute", name_of(layout.recompute));
  }
  if (layout.sync_interval > 1) text += fmt::format(", sync every {} steps", layout.sync_interval);
  return text;
}

}  // namespace joulepod
