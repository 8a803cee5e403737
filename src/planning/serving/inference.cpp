#include "planning/serving/inference.hpp"

#include "base/core/text.hpp"
#include "base/formats/human.hpp"
#include "base/formats/values.hpp"
#include "planning/serving/worker.hpp"

namespace joulepod {

std::string describe(const WorkerLayout& layout) {
  std::string text = fmt::format("tp {}", layout.tp);
  if (layout.dp > 1) text += fmt::format(", dp {}", layout.dp);
  if (layout.ep > 1) text += fmt::format(", ep {}", layout.ep);
  return text;
}

std::string describe(const ServingLayout& layout) {
  if (!layout.has_pools()) return describe(layout.worker);
  return fmt::format("{} ({}) and {} ({})", counted(layout.prefill_workers, "prefill worker"),
                     describe(layout.prefill), counted(layout.workers, "decode worker"),
                     describe(layout.worker));
}

Result<Precision> parse_weight_precision(std::string_view text) {
  constexpr std::array<Named<Precision>, 5> names{{{"mxfp4", Precision::nvfp4},
                                                   {"int4", Precision::int4},
                                                   {"w4a16", Precision::int4},
                                                   {"awq", Precision::int4},
                                                   {"gptq", Precision::int4}}};
  if (const auto precision = value_named(names, text)) return *precision;
  return parse_precision(text);
}

Result<Duration> parse_latency(std::string_view text) {
  if (!to_number(text)) return parse_duration(text);
  return bad_input(R"({} has no unit; write "{}ms" or "{}s")", quote(text), trim(text), trim(text));
}

Precision usual_cache_for(Precision weights, const GpuSpec& gpu) {
  if (weights == Precision::int4) return Precision::bf16;
  if (!is_quantised(weights)) return weights;
  return multiplies_natively(gpu, Precision::fp8) ? Precision::fp8 : Precision::bf16;
}

}  // namespace joulepod
