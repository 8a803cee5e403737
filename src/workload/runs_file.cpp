#include "workload/runs_file.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/limits.hpp"
#include "formats/table.hpp"
#include "formats/values.hpp"
#include "workload/model_file.hpp"

namespace joulepod {
namespace {

/// Assumed where a row gives none; it only sizes the output head.
constexpr int usual_vocab = 51200;

/// Reads the cells of one row by column name, and keeps the first mistake.
class RowReader {
 public:
  explicit RowReader(const Table& table) : table_(table) {}

  void move_to(std::size_t row) { row_ = row; }

  template <class Parse>
  std::optional<Parsed<Parse>> get(const std::string& name, const Parse& parse) {
    const auto column = column_of(name);
    if (!column || table_.cell(row_, *column).empty()) return std::nullopt;
    return kept(name, parse(table_.cell(row_, *column)));
  }

  /// As `get`, for a cell that the table's locale may have spelt with commas.
  template <class Parse>
  std::optional<Parsed<Parse>> number(const std::string& name, const Parse& parse) {
    const auto column = column_of(name);
    if (!column) return std::nullopt;
    if (!numbers_.contains(name)) numbers_.emplace(name, table_.numbers(*column));
    const Result<Numbers>& values = numbers_.at(name);
    if (!values && !error_) error_ = values.error();
    if (!values || !(*values)[row_]) return std::nullopt;
    return kept(name, parse(fmt::format("{}", *(*values)[row_])));
  }

  int count(const std::string& name, std::optional<int> fallback = std::nullopt,
            int most = largest_dimension) {
    const auto value = number(name, integer_in(1, most));
    if (!value && !fallback) missing(name);
    return value.value_or(fallback.value_or(1));
  }

  void missing(const std::string& name) {
    if (error_) return;
    error_ = column_of(name)
                 ? bad_input("{}: {} is blank; fill it in", table_.where(row_), name).value()
                 : bad_input("{}: there is no column \"{}\"; add it", table_.where_header(), name)
                       .value();
  }

  Result<void> finish() const { return error_ ? Result<void>(Failure(*error_)) : Result<void>(); }

 private:
  std::optional<std::size_t> column_of(const std::string& name) {
    if (!columns_.contains(name)) columns_[name] = table_.column({name});
    return columns_.at(name);
  }

  template <class T>
  std::optional<T> kept(const std::string& name, Result<T> value) {
    if (value) return *std::move(value);
    if (!error_) error_ = located(table_.where(row_), located(name, std::move(value))).error();
    return std::nullopt;
  }

  const Table& table_;
  std::size_t row_ = 0;
  std::map<std::string, std::optional<std::size_t>> columns_;
  std::map<std::string, Result<Numbers>> numbers_;
  std::optional<Error> error_;
};

Model read_model(RowReader& in) {
  return {.name = in.get("model", parse_text).value_or(""),
          .layers = in.count("layers"),
          .hidden = in.count("hidden"),
          .ffn = in.count("ffn", 0),
          .heads = in.count("heads"),
          .kv_heads = in.count("kv_heads", 0),
          .head_dim = in.count("head_dim", 0),
          .vocab = in.count("vocab", usual_vocab),
          .experts = std::max(1, in.number("experts", integer_in(0, 65536)).value_or(1)),
          .top_k = std::max(1, in.number("top_k", integer_in(0, 65536)).value_or(1)),
          .gated_mlp = in.get("gated_mlp", parse_bool).value_or(false)};
}

/// The built-in system with the row's GPU, or with the most similar one, sized and wired as stated.
Cluster read_cluster(RowReader& in, const Catalog& catalog, int gpus) {
  const auto gpu =
      in.get("gpu", [&](std::string_view name) { return find_named(catalog.gpus, name, "GPU"); });
  if (!gpu) in.missing("gpu");
  Cluster cluster{.system = catalog.systems.front()};
  if (!gpu) return cluster;
  const auto likeness = [&](const SystemSpec& system) {
    return std::tuple(system.gpu.name == gpu->name, system.gpu.nvlink_domain == gpu->nvlink_domain,
                      system.gpu.generation == gpu->generation);
  };
  cluster.system = *std::ranges::max_element(catalog.systems, {}, likeness);
  cluster.system.gpu = *gpu;
  cluster.system.gpus_per_node = in.count("gpus_per_node", cluster.system.gpus_per_node, 128);
  // NVLink ends at the node, except in a rack-scale system.
  if (gpu->nvlink_domain <= 8) {
    cluster.system.gpu.nvlink_domain = std::min(gpu->nvlink_domain, cluster.system.gpus_per_node);
  }
  if (const auto nic = in.number("nic_gbps_per_gpu", number_in(0.1, 1e5))) {
    cluster.system.nic = *nic * units::Gbit_per_s;
  }
  cluster.nodes = cluster.nodes_for(gpus);
  return cluster;
}

Result<TrainingRun> read_run(RowReader& in, TrainingRun run, const Catalog& catalog,
                             const TrainingConstants& constants, std::set<std::string>& unknown) {
  run.id = in.get("id", parse_text).value_or(run.id);
  run.source = in.get("source", parse_text).value_or("");
  const std::string named =
      in.get("framework", parse_text).value_or(std::string(default_framework));
  auto framework = find_named(constants.frameworks, named, "framework");
  if (!framework) {
    unknown.insert(quote(named));
    framework = find_named(constants.frameworks, default_framework, "framework");
  }
  run.framework = TRY(framework).name;

  const int gpus = in.count("gpus", std::nullopt, limits::gpus);
  run.cluster = read_cluster(in, catalog, gpus);
  run.training = {.model = read_model(in),
                  .seq_len = in.count("seq_len"),
                  .global_batch = in.count("global_batch"),
                  .precision = in.get("precision", parse_precision).value_or(Precision::bf16),
                  .flash_attention =
                      in.get("flash_attention", parse_bool).value_or(framework->flash_attention)};
  const int micro_batch = in.count("micro_batch", 0);
  const int vp = in.count("vp", 0);
  run.micro_batch_unstated = micro_batch == 0;
  run.vp_unstated = vp == 0;
  // Frameworks from before flash attention also had no distributed optimiser by default.
  const Sharding usual = framework->flash_attention ? Sharding::zero1 : Sharding::none;
  run.layout = {.tp = in.count("tp", 1, limits::gpus),
                .cp = in.count("cp", 1, limits::gpus),
                .pp = in.count("pp", 1, limits::gpus),
                .vp = std::max(vp, 1),
                .dp = in.count("dp", 0, limits::gpus),
                .ep = in.count("ep", 1, 4096),
                .micro_batch = std::max(micro_batch, 1),
                .sharding = in.get("sharding", parse_sharding).value_or(usual),
                .recompute = in.get("recompute", parse_recompute).value_or(Recompute::none)};
  if (const auto step = in.number("step_s", number_in(1e-6, 1e7))) {
    run.measured_step = *step * units::s;
  }
  if (const auto memory = in.number("peak_memory_gb", number_in(1e-3, 1e5))) {
    run.measured_memory = *memory * units::GiB;
  }
  TRY(in.finish());

  run.training.model = TRY(located(run.place, completed(run.training.model)));
  Layout& layout = run.layout;
  const double replica = 1.0 * layout.tp * layout.cp * layout.pp;
  if (layout.dp == 0) layout.dp = std::max(1, static_cast<int>(gpus / replica));
  if (replica * layout.dp != gpus) {
    return bad_input("{}: tp × cp × pp × dp is {}, but gpus is {}; correct one of them", run.place,
                     replica * layout.dp, gpus);
  }
  return run;
}

}  // namespace

Result<std::vector<TrainingRun>> read_runs(const std::string& path, const Catalog& catalog,
                                           const TrainingConstants& constants, Warnings& warnings) {
  Table table = TRY(Table::parse(TRY(read_text_file(path, limits::data_file_bytes))));
  TRY(table.use_header_with("gpu"));
  if (table.rows() > limits::runs) {
    return bad_input("{}: more than the limit of {} runs; split the file", table.file(),
                     limits::runs);
  }
  RowReader in(table);
  std::set<std::string> unknown_frameworks;
  std::vector<TrainingRun> runs;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    if (table.width(row) == 1) {
      warnings.push_back(fmt::format("{}: not a run, and left out", table.where(row)));
      continue;
    }
    in.move_to(row);
    const TrainingRun blank{.id = std::to_string(row + 1), .place = table.where(row)};
    runs.push_back(TRY(read_run(in, blank, catalog, constants, unknown_frameworks)));
  }
  for (const std::string& name : unknown_frameworks) {
    warnings.push_back(fmt::format("{}: no constants were fitted for the framework {}; using {}'s",
                                   table.file(), name, default_framework));
  }
  return runs;
}

}  // namespace joulepod
