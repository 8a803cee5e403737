#include "operation/governor/baseline_draw.hpp"

#include <array>
#include <random>
#include <vector>

namespace joulepod {

bool is_drawn_for_baseline(std::string_view job_id, std::int64_t period, int every) {
  if (every <= 0) return false;
  // The standard fixes what std::seed_seq generates, so every build on every node agrees.
  std::vector<std::uint32_t> seed(job_id.begin(), job_id.end());
  seed.push_back(static_cast<std::uint32_t>(period / every));
  std::array<std::uint32_t, 1> drawn{};
  std::seed_seq(seed.begin(), seed.end()).generate(drawn.begin(), drawn.end());
  return drawn.front() % static_cast<std::uint32_t>(every) == period % every;
}

}  // namespace joulepod
