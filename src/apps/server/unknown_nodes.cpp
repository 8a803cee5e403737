#include "apps/server/unknown_nodes.hpp"

#include "base/formats/host_list.hpp"

namespace joulepod {
namespace {

/// Each search for a misspelling reads every known name.
constexpr int most_searches = 8;

/// "DGX-007" and "dgx7" both give "dgx7".
std::string without_padding(const std::string& name) {
  std::string plain;
  for (const char c : fold(name)) {
    const bool after_padding =
        plain.ends_with('0') && (plain.size() == 1 || !is_digit(plain[plain.size() - 2]));
    if (is_digit(c) && after_padding) plain.pop_back();
    plain += c;
  }
  return plain;
}

}  // namespace

std::optional<std::string> describe_unknown_nodes(const std::vector<std::string>& names,
                                                  const std::vector<SeenNode>& fleet) {
  std::set<std::string> unknown(names.begin(), names.end());
  std::vector<std::string> known;
  std::map<std::string, std::string> by_plain_name;
  for (const SeenNode& node : fleet) {
    if (!node.known && !node.place->reserved) continue;
    unknown.erase(node.name);
    known.push_back(node.name);
    by_plain_name[without_padding(node.name)] = node.name;
  }
  if (unknown.empty()) return std::nullopt;

  std::set<std::string> alike;
  std::set<std::string> near;
  int searches = 0;
  for (const std::string& name : unknown) {
    if (const auto found = by_plain_name.find(without_padding(name));
        found != by_plain_name.end()) {
      alike.insert(found->second);
    } else if (searches < most_searches) {
      ++searches;
      if (const auto close = nearest(name, known)) near.insert(*close);
    }
  }
  const std::set<std::string>& nearest_names = alike.empty() ? near : alike;
  const std::string missing =
      "no node has reported as " + printable(compress_hosts({unknown.begin(), unknown.end()}));
  if (nearest_names.empty()) return missing + "; see joulepod node list";
  return missing + "; the nearest that have are " +
         compress_hosts({nearest_names.begin(), nearest_names.end()});
}

}  // namespace joulepod
