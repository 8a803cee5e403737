#pragma once

/// Where things are unless a flag says otherwise.
namespace joulepod::paths {

inline constexpr const char* config = "/etc/joulepod/config.toml";
inline constexpr const char* cache = "/var/cache/joulepod";
inline constexpr const char* runtime = "/run/joulepod";
inline constexpr const char* server_state = "/var/lib/joulepod-server";
inline constexpr const char* state = "/var/lib/joulepod";

}  // namespace joulepod::paths
