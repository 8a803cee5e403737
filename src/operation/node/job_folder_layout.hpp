#pragma once

// The folder that the prolog makes for each job, in WPPS's layout with two files more.

namespace joulepod::job_folder {

inline constexpr const char* usual_parent = "/var/run/nvidia/workload-power-profiles";

inline constexpr const char* username = "username";
inline constexpr const char* uuids = "uuids";
/// The job's owner writes profile names here, one a line.
inline constexpr const char* profiles = "profiles";
/// Lines of "asked=NAME", "applied=NAME" and "note=TEXT".
inline constexpr const char* status = "status";
/// Any process of the job writes its counts of steps and tokens here.
inline constexpr const char* progress = "progress";
/// It gives a job the path of that file.
inline constexpr const char* progress_variable = "JOULEPOD_PROGRESS";

}  // namespace joulepod::job_folder
