#pragma once

#include <cstddef>
#include <cstdint>

#include "base/core/quantity.hpp"

/// Input past these limits is refused. docs/formats.md states them for users.
namespace joulepod::limits {

// Files
inline constexpr std::size_t data_file_bytes = std::size_t{64} << 20;
inline constexpr std::size_t settings_file_bytes = std::size_t{1} << 20;
inline constexpr std::size_t history_file_bytes = std::size_t{1} << 30;
inline constexpr int json_depth = 32;
inline constexpr std::size_t json_values = 10'000'000;
inline constexpr int toml_key_depth = 256;
inline constexpr std::size_t table_cell_bytes = std::size_t{1} << 20;
inline constexpr std::size_t table_columns = 1024;
inline constexpr std::size_t table_rows = 2'000'000;
/// A table's header is looked for in so many rows.
inline constexpr std::size_t title_rows = 200;

// Times
inline constexpr int first_year = 1970;
inline constexpr int last_year = 2199;
inline constexpr Duration planning_window = 3660 * units::day;
inline constexpr Duration report_period = 3 * planning_window;
inline constexpr Duration replay_length = 50 * 365 * units::day;
/// How long a job may be held back for a cleaner grid.
inline constexpr Duration deferral = 7 * units::day;
/// A job that waited longer for its start is not counted as deferred.
inline constexpr Duration counted_deferral = 31 * units::day;

// Clusters
inline constexpr int nodes = 32'768;
inline constexpr int gpus = 262'144;
inline constexpr Power site_power = 1e7 * units::kW;
inline constexpr std::size_t name_bytes = 255;
inline constexpr int included_files = 256;
/// KEY=VALUE pairs in one of Slurm's config files, with those that it includes.
inline constexpr std::size_t slurm_conf_settings = 1'000'000;
inline constexpr int listed_jobs = 1'000'000;
/// In each ranking of `waste`.
inline constexpr int ranked_rows = 10'000;

// What a job or a user may ask of a node
inline constexpr std::size_t comment_bytes = 16'384;
inline constexpr std::size_t profile_request_bytes = 1024;
inline constexpr std::size_t estimate_bytes = 4096;
inline constexpr std::size_t agent_request_bytes = 16'384;
inline constexpr std::size_t agent_callers = 256;
inline constexpr int agent_callers_for_each_user = 8;
inline constexpr Duration agent_request_time = 2 * units::s;
inline constexpr int runs_for_each_user = 64;

/// An event of the API server's, or a message of the container runtime's.
inline constexpr std::size_t kubernetes_message_bytes = std::size_t{8} << 20;

// The server
inline constexpr std::size_t request_body_bytes = 256 << 10;
inline constexpr std::size_t agent_report_bytes = 4 << 20;
inline constexpr unsigned connections = 10'000;
inline constexpr unsigned connections_for_each_address = 256;
inline constexpr unsigned idle_connection_seconds = 30;
inline constexpr unsigned stalled_download_seconds = 300;
inline constexpr double requests_a_second_by_address = 500;
inline constexpr double request_burst_by_address = 10'000;
inline constexpr double requests_a_second_by_caller = 50;
inline constexpr double request_burst_by_caller = 200;
inline constexpr int slow_requests_at_once = 2;
inline constexpr int receipt_requests_at_once = 2;
inline constexpr int downloads_at_once = 4;
/// A longer list is a download.
inline constexpr int jobs_in_a_short_list = 1000;
inline constexpr std::size_t slow_requests_waiting = 64;
inline constexpr int grants_for_each_user = 32;
inline constexpr int jobs_in_an_answer = 100'000;
inline constexpr Duration server_planning_window = 90 * units::day;
inline constexpr std::size_t node_groups = 4096;
inline constexpr std::size_t power_limits = 4096;

/// To a grid or weather provider, by one command.
inline constexpr int provider_calls = 120;

// Jobs
inline constexpr int model_layers = 4096;
/// Any other size of a model, a sequence or a batch.
inline constexpr int model_dimension = 1 << 24;
/// On all the GPU counts of a training job together, whether or not they fit in memory.
inline constexpr std::size_t layouts = 5'000'000;
inline constexpr std::size_t runs = 50'000;
inline constexpr int sync_interval = 100'000;
inline constexpr double batch_requests = 1e15;
inline constexpr std::size_t demand_steps = 1440;
inline constexpr double demand_requests_a_second = 1e9;

// Studies
inline constexpr std::uint64_t study_points = 100'000'000;
inline constexpr std::size_t study_parameters = 32;
inline constexpr std::size_t listed_values = 10'000;
inline constexpr std::size_t cosine_series = 100;
inline constexpr int shards = 1'000'000;
inline constexpr int threads = 1024;

// Calibration
inline constexpr std::size_t calibration_runs = 2000;
inline constexpr std::size_t timed_collectives = 2000;
inline constexpr std::size_t sweep_rows = 10'000;
inline constexpr std::size_t sweep_settings = 256;
inline constexpr std::size_t asked_settings = 1000;
/// A longer line of a job's output is cut short.
inline constexpr std::size_t step_line_bytes = 4096;

// Fabrics
inline constexpr double oversubscription = 64;
inline constexpr std::size_t host_ports = 1024;
/// All that a subnet can address.
inline constexpr int fabric_devices = 49'151;
inline constexpr int device_ports = 255;

}  // namespace joulepod::limits
