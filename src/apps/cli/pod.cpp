#include "apps/cli/command.hpp"

namespace joulepod {

void add_pod(const Command& root) {
  const Command pod = root.subcommand("pod", "Design a SuperPOD, or check a built one's fabric");
  add_pod_design(pod);
  add_pod_check(pod);
  add_pod_topology(pod);
}

}  // namespace joulepod
