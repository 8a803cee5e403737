#pragma once

#include "operation/activity/job_activity.hpp"
#include "operation/ledger/delivery.hpp"
#include "operation/wire/job_suspension.hpp"
#include "operation/wire/report.hpp"

// What an agent and the server say to each other. The server names its version when a session
// opens, and both then speak the lower of their two.
namespace joulepod {

/// Raise it when a key or a name changes, and convert the version before as version_1.cpp does.
/// Versions 3 to 6 only add keys, so they need no conversion. tests/stored has a sample of each.
inline constexpr int wire_version = 6;

/// Names one reply by when the server sent it.
struct ServerStamp {
  /// New at each start.
  std::string server;
  Duration uptime;
};

void fields(auto& field, Like<ServerStamp> auto& stamp) {
  field("server", stamp.server);
  field("uptime_s", stamp.uptime);
}

/// As of the moment at which the reply is sent.
struct LeaseGrant {
  ServerStamp stamp;
  Instant server_time;
  /// How long the server held the request.
  Duration waited;
  /// How much longer the node may keep its budget caps.
  Duration left;
};

void fields(auto& field, Like<LeaseGrant> auto& grant) {
  field("stamp", grant.stamp);
  field("server_time", grant.server_time);
  field("waited_s", grant.waited);
  field("left_s", grant.left);
}

struct SyncRequest {
  AgentReport report;
  std::optional<UsageDelivery> usage;
  /// Lets the server hold its reply until the policy changes, or the next report is due.
  bool wait = false;
  /// The last reply that the node has saved. Empty if it may have fallen back to its even share
  /// since.
  std::optional<ServerStamp> last_reply;
  /// The version that it came in, and that its reply goes in.
  int version = wire_version;
};

void fields(auto& field, Like<SyncRequest> auto& request) {
  field("version", request.version);
  field("report", request.report);
  field("usage", request.usage);
  field("wait", request.wait);
  field("heard", request.last_reply);
}

/// A job that has waste, over all its nodes.
struct WideJob {
  std::string job_id;
  std::string attempt;
  JobActivity activity;
};

void fields(auto& field, Like<WideJob> auto& job) {
  field("job_id", job.job_id);
  field("attempt", job.attempt);
  field("activity", job.activity);
}

struct SyncReply {
  NodePolicy policy;
  /// How far the server has the node's ledger.
  UsageCursor usage;
  std::optional<LeaseGrant> lease;
  /// Those of the node's jobs that have waste and other nodes too.
  std::vector<WideJob> wide_jobs;
  /// For those of its jobs that every one of their nodes has offered to govern.
  std::vector<JobPlan> plans;
  /// All of the node's.
  std::vector<JobSuspension> suspensions;
};

void fields(auto& field, Like<SyncReply> auto& reply) {
  field("policy", reply.policy);
  field("usage", reply.usage);
  field("lease", reply.lease);
  field("wide_jobs", reply.wide_jobs);
  field("plans", reply.plans);
  field("suspensions", reply.suspensions);
}

std::string encode_request(const SyncRequest& request);
Result<SyncRequest> decode_request(std::string text);
std::string encode_reply(const SyncReply& reply, int version);
Result<SyncReply> decode_reply(std::string text, int version);

}  // namespace joulepod
