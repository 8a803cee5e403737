#pragma once

#include <mutex>

#include "apps/server/audit.hpp"
#include "apps/server/cluster_settings.hpp"
#include "apps/server/state_folder.hpp"
#include "operation/budget/cap_account.hpp"
#include "operation/budget/compliance.hpp"
#include "operation/budget/status.hpp"
#include "operation/budget/suspension_record.hpp"
#include "operation/ledger/sqlite/database.hpp"
#include "operation/sleep/sleep_config.hpp"
#include "operation/sleep/sleep_record.hpp"
#include "operation/starts/start_moves.hpp"

namespace joulepod {

/// From user on, each role may do all that those before it may. An agent may only report for its
/// own node, and budget is for the power limits alone.
enum class Role { agent, budget, user, viewer, administrator };
inline constexpr std::array<Named<Role>, 5> role_names{{{"agent", Role::agent},
                                                        {"budget", Role::budget},
                                                        {"user", Role::user},
                                                        {"viewer", Role::viewer},
                                                        {"administrator", Role::administrator}}};
constexpr const auto& names_of(Role /*value*/) { return role_names; }

/// Whether a caller with the role `held` may do what needs the role `needed`.
constexpr bool includes_role(Role held, Role needed) {
  return held == needed || (needed >= Role::user && held > needed);
}

struct Token {
  std::string id;
  /// The user, or for an agent the node, that it stands for.
  std::string name;
  Role role = Role::viewer;
  /// A digest of a digest of the token.
  std::string stored_key;
  Instant created;
  std::optional<Instant> expires;

  [[nodiscard]] bool has_expired(Instant now) const { return expires && now >= *expires; }
};

/// Only for a caller that has shown the token's secret, since the answer tells that it exists.
Result<void> check_not_expired(const Token& token);

/// Also for a wrong secret, so that the answer does not tell which ids exist.
inline Failure unknown_token() { return failure("the token is unknown or revoked"); }

/// The server's own records, as docs/server.md lists them. Any thread may use it, and so may a
/// command while the server runs. A change to settings or tokens is audited with it or not made.
class Store {
 public:
  static const Schema& schema();
  static Result<std::unique_ptr<Store>> open(const std::string& state_dir);
  Store(Database writer, Database reader)
      : writer_(std::move(writer)), reader_(std::move(reader)) {}

  Result<ClusterSettings> settings();
  /// Returns the entry's id. A write that repeats its author's recent one, as after a reply that
  /// was lost, is that same change: it gets that id, and no entry of its own.
  Result<std::int64_t> save_settings(const ClusterSettings& settings, const AuditEntry& entry);

  Result<void> audit(const AuditEntry& entry);
  /// The time of the latest entry by this author, or the start of 1970.
  Result<Instant> last_audited(const std::string& who);
  /// The latest first.
  Result<std::vector<AuditEntry>> audit_before(std::int64_t id, int most);

  /// Returns the token, which is stored nowhere.
  Result<std::string> create_token(const std::string& name, Role role, const std::string& by,
                                   std::optional<Instant> expires = {});
  /// By id or by name. Returns how many.
  Result<int> revoke_tokens(const std::string& which, const std::string& by);
  Result<std::vector<Token>> tokens(const std::optional<std::string>& id = {});
  /// Also one that has expired.
  Result<Token> token(const std::string& id);
  /// Fails if the token that opened a session has since been revoked, or has expired. An empty id
  /// stands for MUNGE.
  Result<void> check_session_token(const std::string& id);

  Result<void> add_power(const std::vector<std::pair<Instant, Power>>& samples);
  /// Mean IT power by the start of each step that has a sample.
  Result<std::map<Instant, Power>> power_since(Instant from, Duration step);

  Result<std::map<std::string, CapAccount>> cap_accounts();
  Result<void> save_cap_accounts(const std::map<std::string, CapAccount>& accounts);
  /// Marks every account as untrusted, after a restore from a backup.
  Result<void> distrust_cap_accounts();
  Result<void> forget_cap_account(const std::string& node);
  /// Returns each key's sums over the last day.
  Result<std::map<std::string, LimitHistory>> add_limit_samples(
      const std::map<std::string, LimitHistory>& samples, Instant now);

  /// It also drops the records that ended long before this one.
  Result<void> save_compliance(const ComplianceRecord& record);
  /// The record with this id, or the latest of the limit with this name.
  Result<std::optional<ComplianceRecord>> compliance(const std::string& id_or_name);
  Result<std::vector<ComplianceRecord>> unfinished_compliance();
  /// Without their jobs, and the latest first. Of one limit, if it is named.
  Result<std::vector<ComplianceRecord>> latest_compliance(const std::optional<std::string>& name,
                                                          int most);

  Result<std::vector<SuspensionRecord>> suspensions();
  /// Each is stored with its audit entry, if it has one, or not at all.
  Result<void> save_suspension(const SuspensionRecord& record,
                               const std::optional<AuditEntry>& entry = {});
  Result<void> forget_suspension(const std::string& job,
                                 const std::optional<AuditEntry>& entry = {});

  /// The total that has been added to the time limit of one attempt of a job.
  Result<int> minutes_added(const std::string& job);
  Result<void> save_minutes_added(const std::string& job, int minutes);

  /// The shadow's are kept apart from the real ones.
  Result<SleepRecords> sleep_records(SleepMode mode);
  Result<void> save_sleep_records(SleepMode mode, const SleepRecords& records);

  Result<KnownStarts> deferred_starts();
  Result<void> save_deferred_starts(const KnownStarts& starts);
  Result<PartitionWaits> queue_waits();
  Result<void> save_queue_waits(const PartitionWaits& waits);

 private:
  Result<void> read(const std::function<void()>& work);
  Result<void> write(const std::function<void()>& work);
  std::optional<std::int64_t> change_repeated_by(const AuditEntry& entry);
  std::int64_t add_entry(const AuditEntry& entry);

  std::mutex writing_;
  Database writer_;
  /// Reads have their own connection, so that checking a token never waits for a write.
  std::mutex reading_;
  Database reader_;
};

}  // namespace joulepod
