#include "apps/cli/server_keys.hpp"

#include <fcntl.h>

#include <filesystem>

#include "base/core/text.hpp"
#include "base/formats/json.hpp"
#include "base/formats/toml.hpp"
#include "base/os/folder.hpp"

namespace joulepod {

Result<std::string> with_server_keys(const TextFile& config, const ServerKeys& keys) {
  TRY(TomlTable::parse(config));
  std::string lines;
  // A string of JSON is also one of TOML.
  for (const auto& [key, text] : keys) lines += fmt::format("{} = {}\n", key, compact(Json(text)));

  std::string text = config.text;
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  std::size_t end = 0;
  bool has_table = false;
  for (const std::string_view line : split(text, '\n')) {
    end += line.size() + 1;
    has_table = trim(line.substr(0, line.find('#'))) == "[server]";
    if (has_table) break;
  }
  if (has_table) {
    text.insert(end, lines);
  } else {
    text += (text.empty() ? "[server]\n" : "\n[server]\n") + lines;
  }

  // TOML has other ways to write a table, and those cannot be added to.
  const auto changed = TomlTable::parse({config.name, text});
  if (changed && changed->table("server").has(keys.front().first)) return text;
  return bad_input(
      "{}: keys can be added only under a line [server]; write the server's keys as such a table",
      printable(config.name));
}

Result<void> replace_config(const std::string& path, const std::string& text) {
  std::error_code ignored;
  const std::filesystem::path real = std::filesystem::weakly_canonical(path, ignored);
  const Folder folder = TRY(Folder::open(real.parent_path(), Folder::Missing::create));
  const std::string name = real.filename();
  const auto old = folder.status_of(name);
  if (!old) return folder.replace(name, text, {.durable = true});
  if (!S_ISREG(old->st_mode))
    return bad_input("{} is not a plain file; name the config with --config", printable(path));
  TRY(folder.replace(name, text,
                     {.durable = true, .mode = old->st_mode & 0777, .owner = old->st_uid}));
  if (::fchownat(folder.fd(), name.c_str(), old->st_uid, old->st_gid, AT_SYMLINK_NOFOLLOW) != 0)
    return system_failure("give " + printable(path) + " its group again");
  return {};
}

}  // namespace joulepod
