#include "operation/activity/views/activity_views.hpp"

#include "base/formats/human.hpp"

namespace joulepod {

std::string some_gpus(int count, int all) {
  if (count < all) return fmt::format("{} of {} GPUs", count, all);
  return all == 1 ? "its GPU" : fmt::format("all {} GPUs", all);
}

std::string describe_waste(const JobActivity& job) {
  std::vector<std::string> parts;
  for (const auto& [words, activity] : {std::pair{"been hung", Activity::hung},
                                        {"been idle", Activity::idle},
                                        {"had no process", Activity::empty}}) {
    const int count = job.gpus[activity];
    if (count == 0) continue;
    parts.push_back(fmt::format("{} {} {}", some_gpus(count, job.all_gpus()),
                                count == 1 ? "has" : "have", words));
  }
  const std::string longest = format(job.longest_waste);
  return fmt::format("{} for {}{}", join(parts, " and "),
                     format(job.shortest_waste) == longest ? "" : "up to ", longest);
}

std::string describe(const Straggler& straggler) {
  return fmt::format(
      "GPU {} of {} is held {} below the clock of the job's other GPUs by {}{}", straggler.index,
      straggler.node, format_share(straggler.clock_gap),
      straggler.cause == Restraint::heat ? "heat" : "a power or clock limit",
      straggler.others == 0 ? "" : fmt::format(", and {} more lag too", straggler.others));
}

Json straggler_json(const std::optional<Straggler>& straggler) {
  if (!straggler) return nullptr;
  return {{"node", straggler->node},
          {"gpu", straggler->index},
          {"cause", to_record(straggler->cause)},
          {"clock_gap", straggler->clock_gap},
          {"others", straggler->others}};
}

}  // namespace joulepod
