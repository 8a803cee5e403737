#pragma once

// The folder that the prolog makes for each job, in WPPS's layout with one file more.

namespace joulepod::job_folder {

inline constexpr const char* usual_parent = "/var/run/nvidia/workload-power-profiles";

inline constexpr const char* username = "username";
inline constexpr const char* uuids = "uuids";
/// The job's owner writes profile names here, one a line.
inline constexpr const char* profiles = "profiles";
/// Lines of "asked=NAME", "applied=NAME" and "note=TEXT".
inline constexpr const char* status = "status";

}  // namespace joulepod::job_folder
