#include "planning/serving/constants.hpp"

#include "base/formats/values.hpp"

namespace joulepod {

Result<ServingConstants> read_serving_constants(const TomlTable& fitted) {
  ServingConstants constants{.fabric = TRY(load_fabric_constants())};
  const Parser<double> positive = number_in(1e-6, 1e6);
  const TomlTable kernels = fitted.table("kernels");
  for (const auto& [name, constant] : serving_kernel_constants) {
    constants.kernels.*constant = kernels.need(name, positive);
  }
  const TomlTable matrix = fitted.table("matrix");
  for (const std::string& name : matrix.keys()) {
    constants.generations.push_back({name, matrix.need(name, positive)});
  }
  const TomlTable range = fitted.table("range");
  constants.low = range.need("low", number_in(0.1, 1));
  constants.high = range.need("high", number_in(1, 10));

  const TomlTable assumed = TRY(TomlTable::built_in("serving.toml"));
  const TomlTable scheduler = assumed.table("scheduler");
  constants.scheduler = {scheduler.need("cache_share", share_in(0.1, 1)),
                         scheduler.need("largest_batch", integer_in(1, 1 << 20)),
                         scheduler.need("prefill_tokens", integer_in(1, 1 << 20)),
                         scheduler.need("startup", parse_duration)};
  const TomlTable engines = assumed.table("engine");
  for (const std::string& name : engines.keys()) {
    const TomlTable engine = engines.table(name);
    constants.engines.push_back({name, engine.list("aliases"),
                                 fitted.table("few_heads").need(name, positive),
                                 engine.get("only_group", integer_in(1, 1024))});
  }
  TRY(assumed.finish());
  TRY(fitted.finish());
  return constants;
}

Result<ServingConstants> load_serving_constants() {
  static const Result<ServingConstants> built_in =
      TomlTable::built_in("fitted/serving.toml").and_then(read_serving_constants);
  return built_in;
}

}  // namespace joulepod
