#include "operation/node/usage_files.hpp"

#include <filesystem>

#include "base/core/limits.hpp"
#include "base/os/clock.hpp"
#include "base/os/folder.hpp"
#include "operation/ledger/sqlite/database.hpp"
#include "operation/ledger/store.hpp"
#include "operation/node/privacy.hpp"

namespace joulepod {
namespace {

constexpr std::size_t most_rows_in_the_journal = 200;
/// Limits how long one hook spends on catching up after an outage.
constexpr int parked_batches_at_once = 2;

struct ParkedUsage {
  int version = 1;
  UsageBatch batch;
};

void fields(auto& field, Like<ParkedUsage> auto& parked) {
  field("version", parked.version);
  field("batch", parked.batch);
}

void store_parked_usage(const std::string& path, LedgerStore& ledger) {
  int stored = 0;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(path, ignored)) {
    const std::string name = entry.path().filename();
    const auto folder = Folder::open(path, Folder::Missing::fail);
    if (!folder) return;
    const auto text = folder->read(name, limits::data_file_bytes).value_or(std::nullopt);
    const auto parked = parse_record<ParkedUsage>(name, text.value_or(""));
    if (!parked || !ledger.add_usage({&parked->batch, 1})) continue;
    folder->remove(name);
    ++stored;
    if (stored == parked_batches_at_once) return;
  }
}

Result<void> add_to_node_ledger(const NodeConfig& config, const UsageBatch& batch) {
  create_ledger_if_private(config);
  const Ledger ledger =
      TRY(open_ledger_file(ledger_path(config), LedgerStore::Access::write, 2 * units::s));
  TRY(ledger->add_usage({&batch, 1}));
  for (const std::string& folder : {config.state_dir, config.runtime_dir()})
    store_parked_usage(folder + parked_usage_folder, *ledger);
  return {};
}

Result<void> park_usage(const std::string& folder, const UsageBatch& batch, mode_t mode) {
  const UsageRow& first = batch.rows.front();
  return TRY(Folder::open(folder + parked_usage_folder, Folder::Missing::create))
      .replace(fmt::format("{}-{}.json", first.stream, first.sequence),
               compact(to_record(ParkedUsage{.batch = batch})), {.durable = true, .mode = mode});
}

}  // namespace

std::string ledger_path(const NodeConfig& config) { return ledger_file_in(config.state_dir); }

Result<std::string> set_ledger_aside(const NodeConfig& config) {
  const std::string ledger = ledger_path(config);
  const std::string kept = fmt::format("{}.damaged-{}", ledger, to_ms(wall_clock()));
  TRY(move_database(ledger, kept));
  return fmt::format("{} was damaged, and is kept as {}; a new one takes its place",
                     printable(ledger), printable(file_name(kept)));
}

Result<void> store_node_usage(const NodeConfig& config, const UsageBatch& batch,
                              Warnings& remarks) {
  Result<void> stored = add_to_node_ledger(config, batch);
  if (!stored && stored.error().kind == Error::Kind::damaged) {
    if (const auto moved = set_ledger_aside(config)) {
      remarks.push_back(*moved);
      stored = add_to_node_ledger(config, batch);
    }
  }
  if (stored || batch.rows.size() < most_rows_in_the_journal) return stored;
  const mode_t mode = job_data_mode(config);
  if (!park_usage(config.state_dir, batch, mode) && !park_usage(config.runtime_dir(), batch, mode))
    return stored;
  remarks.push_back("usage is parked until the ledger can be written: " + stored.error().message);
  return {};
}

}  // namespace joulepod
