#include "operation/schedulers/slurm/comment.hpp"

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/formats/json.hpp"

namespace joulepod {
namespace {

/// Up to the brace that closes the one at the start of `text`. Empty if none does.
std::string_view braced(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (quoted && text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && (text[i] == '{' || text[i] == '}')) {
      depth += text[i] == '{' ? 1 : -1;
      if (depth == 0) return text.substr(0, i + 1);
    }
  }
  return {};
}

std::optional<std::string> listed_profiles(const JsonInput& profiles) {
  const auto is_name = [](const JsonInput& each) { return each.is_string() || each.is_number(); };
  if (is_name(profiles)) return json_text(profiles);
  if (!profiles.is_array() || !std::all_of(profiles.begin(), profiles.end(), is_name)) return {};
  std::vector<std::string> names;
  for (const JsonInput& each : profiles) names.push_back(json_text(each));
  return join(names, ",");
}

}  // namespace

Result<std::optional<std::string>> profiles_in_comment(std::string_view comment,
                                                       const std::string& keyword) {
  // A shell strips the quotes from a comment that is not quoted itself.
  if (!contains(comment, '"' + keyword + '"') && !contains(comment, '{' + keyword + ':') &&
      !contains(comment, '\'' + keyword + '\'')) {
    return std::nullopt;
  }
  if (comment.size() > limits::comment_bytes) {
    return bad_input("the comment is longer than the limit of {} bytes", limits::comment_bytes);
  }
  bool is_json = false;
  std::size_t open = comment.find('{');
  for (int tries = 0; open != std::string::npos && tries < limits::json_depth; ++tries) {
    const std::string_view object = braced(comment.substr(open));
    const auto json = parse_json({"comment", std::string(object)});
    open = comment.find('{', open + (json ? object.size() : 1));
    if (!json) continue;
    is_json = !json->contains(keyword) && contains(object, keyword);
    if (!json->contains(keyword)) continue;
    const auto names = listed_profiles(member(member(*json, keyword), "profiles"));
    if (!names) break;
    return names->empty() ? std::nullopt : names;
  }
  // The keyword was only some other key's value.
  if (is_json) return std::nullopt;
  return bad_input(R"(the comment is not in the form '{{"{}":{{"profiles":["max_q"]}}}}')",
                   keyword);
}

}  // namespace joulepod
