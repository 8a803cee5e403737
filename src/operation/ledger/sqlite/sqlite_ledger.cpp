#include <filesystem>

#include "base/os/descriptor.hpp"
#include "operation/ledger/sqlite/attempts.hpp"
#include "operation/ledger/sqlite/imports.hpp"
#include "operation/ledger/sqlite/metered_usage.hpp"
#include "operation/ledger/sqlite/pruning.hpp"
#include "operation/ledger/sqlite/site_meters.hpp"
#include "operation/ledger/sqlite/sleep_spells.hpp"
#include "operation/ledger/sqlite/snapshot.hpp"
#include "operation/ledger/sqlite/upgrade.hpp"

namespace joulepod {
namespace {

class SqliteImport final : public ImportWriter {
 public:
  SqliteImport(LedgerTables& tables, Derivation& derivation)
      : tables_(tables), derivation_(derivation) {}

  LedgerSnapshot& snapshot() override { return snapshot_; }
  Stored add_job(const ImportedJob& job) override { return store_job(tables_, job, derivation_); }
  Stored add_reading(const Reading& reading) override {
    return store_reading(tables_, reading, derivation_);
  }
  MeterChange add_meter_readings(const SiteMeter& meter, const MeterRows& readings) override {
    return store_meter_readings(tables_.db, meter, readings);
  }
  Duration remove_meter_readings(const SiteMeter& meter, Period period) override {
    return joulepod::remove_meter_readings(tables_.db, meter, period);
  }

  std::string name_in_cluster(const std::string& cluster, const std::string& node) override {
    return tables_.name_in_cluster(cluster, node);
  }

  void move_readings(const GpuHost& host, const GpuPlace& to) override {
    joulepod::move_readings(tables_, host, to, derivation_);
  }
  void set_gpu_hosts(const std::vector<GpuHost>& hosts) override {
    replace_gpu_hosts(tables_, hosts);
  }

  std::size_t add_merged(const UsageBatch& batch) override {
    const std::int64_t node = tables_.node_id(batch.node);
    tables_.db.execute(
        "UPDATE nodes SET merged = 1 WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM metered WHERE "
        "node = ?1)",
        node);
    MergedUsage merged = merge_usage(tables_, batch, derivation_);
    merged_attempts_.merge(merged.attempts);
    merged_nodes_.insert(node);
    return merged.new_rows;
  }

  void add_followed_attempt(const Attempt& attempt) override {
    std::set<std::int64_t> ids;
    for (const AttemptStay& each : attempt.stays) {
      UsageBatch batch{.node = each.node, .stays = {each.stay}};
      batch.stays.front().node_list = attempt.node_list;
      ids.merge(merge_usage(tables_, batch, derivation_).attempts);
    }
    for (const std::int64_t id : ids) {
      AttemptUpdate update{.attempt = id,
                           .deferred = attempt.deferred,
                           .settled = attempt.settled,
                           .complete = attempt.settled};
      if (attempt.end_confirmed && attempt.period) {
        update.state = attempt.state;
        update.confirmed_end = attempt.period->end;
      }
      if (apply_update(tables_.db, update)) derivation_.note_changed_attempt(id);
    }
  }

  void add_merged_sleep(const std::string& node, StoredSleep sleep) override {
    sleep.node = tables_.node_id(node);
    store_sleep_saving(tables_.db, sleep);
  }

  void defer_readings() override { defers_readings_ = true; }
  void derive_node(const std::string& node) override {
    derivation_.note_readings(tables_.node_known_as(node));
  }

  /// No agent sends more usage after a merge, so the attempts that have ended are settled now.
  void finish() {
    if (defers_readings_) derivation_.forget_readings();
    for (const std::int64_t node : merged_nodes_) find_lost_stays(tables_, node, {}, derivation_);
    for (const std::int64_t id : merged_attempts_) {
      const Attempt attempt = read_attempt(tables_.db, id);
      if (attempt.settled || !attempt.was_seen_to_end()) continue;
      apply_update(tables_.db, {.attempt = id, .settled = true, .complete = true});
      derivation_.note_changed_attempt(id);
    }
  }

 private:
  LedgerTables& tables_;
  Derivation& derivation_;
  SqliteSnapshot snapshot_{tables_};
  std::set<std::int64_t> merged_attempts_;
  std::set<std::int64_t> merged_nodes_;
  bool defers_readings_ = false;
};

class SqliteLedger final : public LedgerStore {
 public:
  explicit SqliteLedger(std::unique_ptr<LedgerTables> tables) : tables_(std::move(tables)) {}

  [[nodiscard]] const std::string& location() const override { return db_.path(); }

  Result<void> read(const std::function<Result<void>(LedgerSnapshot&)>& work) override {
    SqliteSnapshot snapshot(*tables_);
    return db_.read([&] { return work(snapshot); });
  }

  Result<std::size_t> add_usage(std::span<const UsageBatch> batches) override {
    std::size_t added = 0;
    TRY(write([&](Derivation& derivation) -> Result<void> {
      for (const UsageBatch& batch : batches) added += TRY(add_own(batch, derivation));
      return {};
    }));
    return added;
  }

  Result<std::size_t> add_deliveries(std::span<const UsageDelivery> deliveries) override {
    std::size_t added = 0;
    cursors_read_at_.reset();
    TRY(write([&](Derivation& derivation) -> Result<void> {
      for (const UsageDelivery& each : deliveries) {
        added += TRY(add_own(each.batch, derivation));
        // After a restore, a delivery may start beyond what the ledger has. The cursor then stays,
        // so that the agent sends the gap next.
        db_.execute(
            R"sql(
            UPDATE nodes SET source_ledger = :ledger, source_row = :last_row,
              source_digest = :digest
            WHERE name = :node
              AND (:after_row = 0 OR (source_ledger = :ledger AND source_row >= :after_row)))sql",
            {{":node", each.batch.node},
             {":ledger", each.after.ledger},
             {":after_row", each.after.row},
             {":last_row", each.last_row},
             {":digest", each.last_digest}});
      }
      return {};
    }));
    return added;
  }

  Result<void> add_sleep(std::span<const SleepSpell> spells) override {
    return write([&](Derivation& derivation) -> Result<void> {
      for (const SleepSpell& spell : spells) TRY(add_own(store_sleep(*tables_, spell), derivation));
      return {};
    });
  }

  Result<std::optional<std::map<std::string, UsageCursor>>> changed_cursors() override {
    std::optional<std::map<std::string, UsageCursor>> cursors;
    TRY(db_.read([&]() -> Result<void> {
      const auto version = db_.integer("PRAGMA data_version");
      if (version == cursors_read_at_) return {};
      cursors.emplace();
      for (Rows rows = db_.query("SELECT name, source_ledger, source_row, source_digest FROM nodes"
                                 " WHERE source_row IS NOT NULL");
           rows.next();) {
        (*cursors)[rows.text("name")] = {.ledger = rows.integer("source_ledger"),
                                         .row = rows.integer("source_row"),
                                         .digest = rows.integer("source_digest")};
      }
      cursors_read_at_ = version;
      return {};
    }));
    return cursors;
  }

  Result<UsagePage> usage_after(const UsageCursor& cursor, int most, Nodes nodes) override {
    UsagePage page;
    TRY(db_.read([&]() -> Result<void> {
      page = read_usage_page(*tables_, cursor, most, nodes == Nodes::all);
      return {};
    }));
    return page;
  }

  Result<ImportOutcome> add_imports(
      const std::function<Result<void>(ImportWriter&)>& work) override {
    ImportOutcome outcome;
    TRY(tables_->write([&]() -> Result<void> {
      Derivation derivation(*tables_);
      SqliteImport writer(*tables_, derivation);
      TRY(work(writer));
      writer.finish();
      derivation.finish();
      for (const std::int64_t node : derivation.named_twice())
        outcome.named_twice.push_back(tables_->node_names().at(node));
      return {};
    }));
    return outcome;
  }

  Result<void> update_attempts(std::span<const AttemptUpdate> update) override {
    return write([&](Derivation& derivation) -> Result<void> {
      for (const AttemptUpdate& each : update) {
        if (apply_update(db_, each)) derivation.note_changed_attempt(each.attempt);
      }
      return {};
    });
  }

  Result<void> close_period(const Closure& closure, const Factors& factors,
                            const std::optional<NodeGroupings>& groupings) override {
    const std::int64_t start_ms = to_ms(closure.period.begin);
    const std::int64_t end_ms = to_ms(closure.period.end);
    std::optional<std::string> groupings_text;
    if (groupings) groupings_text = compact(to_record(*groupings));
    return tables_->write([&]() -> Result<void> {
      if (db_.integer("SELECT 1 FROM closures WHERE end_ms > ? AND start_ms < ?", start_ms, end_ms))
        return bad_input("a part of that period is closed already");
      db_.insert_row("closures", {{"start_ms", start_ms},
                                  {"end_ms", end_ms},
                                  {"epoch", db_.integer("SELECT epoch FROM ledger")},
                                  {"closed_ms", to_ms(closure.closed)},
                                  {"closed_by", closure.closed_by},
                                  {"timezone", closure.timezone},
                                  {"groupings", groupings_text},
                                  {"factors", compact(to_record(factors))}});
      db_.execute("UPDATE ledger SET epoch = epoch + 1");
      return {};
    });
  }

  Result<void> reopen_period(const Reopening& reopening) override {
    const std::int64_t epoch = reopening.closure.epoch;
    return tables_->write([&]() -> Result<void> {
      db_.execute(
          "INSERT INTO reopenings (start_ms, end_ms, epoch, factors, record)"
          " SELECT start_ms, end_ms, epoch, factors, ? FROM closures WHERE epoch = ?",
          compact(to_record(reopening)), epoch);
      if (db_.execute("DELETE FROM closures WHERE epoch = ?", epoch) > 0) return {};
      return bad_input("that period is not closed");
    });
  }

  Result<std::int64_t> prune(Instant before, const std::stop_token& stop) override {
    return prune_rows(*tables_, before, stop);
  }

 private:
  Result<void> write(const std::function<Result<void>(Derivation&)>& work) {
    return tables_->write([&]() -> Result<void> {
      Derivation derivation(*tables_);
      TRY(work(derivation));
      derivation.finish();
      return {};
    });
  }

  Result<std::size_t> add_own(const UsageBatch& batch, Derivation& derivation) {
    TRY(check_usage(batch));
    if (const auto node =
            db_.integer("SELECT id FROM nodes WHERE name = ? AND merged", batch.node)) {
      // It is this ledger's own node after all, also under the other names that its meter has had.
      db_.execute(
          "UPDATE nodes SET merged = 0 WHERE id = ?1 OR id IN"
          " (SELECT b.node FROM metered a JOIN metered b USING (stream) WHERE a.node = ?1)",
          node);
    }
    return merge_usage(*tables_, batch, derivation).new_rows;
  }

  std::unique_ptr<LedgerTables> tables_;
  Database& db_ = tables_->db;
  /// SQLite's count of other connections' commits.
  std::optional<std::int64_t> cursors_read_at_;
};

}  // namespace

bool is_ledger_file(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         read_kernel_file(path).starts_with("SQLite format 3");
}

Result<Ledger> open_ledger_file(const std::string& path, LedgerStore::Access access,
                                Duration timeout) {
  const auto mode =
      access == LedgerStore::Access::write ? Database::Access::write : Database::Access::read;
  return std::make_unique<SqliteLedger>(TRY(open_tables(path, mode, timeout)));
}

}  // namespace joulepod
