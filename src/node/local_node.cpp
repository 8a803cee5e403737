#include "node/local_node.hpp"

#include <syslog.h>

#include <filesystem>

#include "core/limits.hpp"
#include "gpu/nvml_gpu.hpp"
#include "ledger/metered_usage.hpp"
#include "node/host_sensors.hpp"
#include "node/job_folders.hpp"

namespace joulepod {
namespace {

constexpr off_t log_bytes = 4 << 20;

Result<NodeState> parse_journal(const std::string& path, const std::string& text) {
  const auto json = parse_json({path, text});
  const auto version = json ? json_number(member(*json, "version")) : std::nullopt;
  if (version > journal_version) {
    return failure("{} is of version {}, which a newer joulepod wrote; use that one", path,
                   *version);
  }
  auto state = version ? from_record<NodeState>(*json) : bad_input("it is not a journal");
  if (state) return state;
  return failure(
      "{} is damaged ({}), so no GPU is touched; check the limits with nvidia-smi, then move it "
      "aside",
      path, state.error().message);
}

}  // namespace

Result<GpuSet*> LocalHardware::gpus() {
  if (!gpus_) gpus_ = TRY(open_nvml_gpus(config_.nvml_library));
  return &*gpus_;
}

HostReading LocalHardware::host() {
  HostReading reading = read_host_sensors(config_.meter);
  if (bmc_power_) {
    reading.node_power = std::exchange(bmc_power_, std::nullopt);
    reading.method = Method::bmc;
  }
  return reading;
}

void LocalHardware::ask_bmc() { bmc_power_ = read_bmc(config_.meter); }

GpuModel LocalHardware::model_of(Gpu& gpu) {
  const std::string& name = gpu.identity().name;
  if (!models_.contains(name)) {
    // `doctor` reports a site's catalogue that cannot be read.
    auto catalog = load_catalog(config_.catalogs);
    if (!catalog) catalog = load_catalog();
    models_[name] = joulepod::model_of(catalog.value(), name, gpu.abilities());
  }
  return models_[name];
}

Result<Descriptor> LocalStorage::lock() {
  return TRY(folder()).lock("journal.lock", config_.timeout);
}

Result<NodeState> LocalStorage::load() {
  journal_text_.clear();
  std::error_code error;
  if (!std::filesystem::exists(config_.state_dir, error) && !error) return NodeState{};
  const Folder state = TRY(Folder::open(config_.state_dir, Folder::Missing::fail));
  const auto text = TRY(state.read(journal_name, limits::data_file_bytes));
  if (!text) return NodeState{};
  journal_text_ = *text;
  return parse_journal(state.path_of(journal_name), *text);
}

Result<void> LocalStorage::save(const NodeState& state) {
  std::string text = compact(to_record(state)) + '\n';
  if (text == journal_text_) return {};
  TRY(TRY(folder()).replace(journal_name, text, {.durable = true}));
  journal_text_ = std::move(text);
  return {};
}

Result<void> LocalStorage::store_usage(const UsageBatch& batch) {
  Ledger ledger = TRY(Ledger::open(ledger_path(config_), Ledger::Access::write, 2 * units::s));
  TRY(add_usage(ledger, {&batch, 1}));
  return {};
}

Result<void> LocalStorage::publish(const NodeJob& job) {
  const auto& mappings = config_.slurm.dcgm_job_mapping_dir;
  if (mappings && !job.is_nested()) TRY(publish_job_mapping(*mappings, job));
  return job.process ? Result<void>{} : publish_job_folder(config_.slurm.jobs_directory, job);
}

void LocalStorage::log(const std::string& line) {
  const std::string text = printable(line);
  const auto state = folder();
  if (state && state->append(log_name, fmt::format("{} {}\n", format_rfc3339(wall_clock()), text),
                             log_bytes)) {
    return;
  }
  ::syslog(LOG_DAEMON | LOG_WARNING, "%s", text.c_str());
}

std::string ledger_path(const Config& config) { return ledger_file_in(config.state_dir); }

}  // namespace joulepod
