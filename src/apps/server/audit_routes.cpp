#include <algorithm>

#include "apps/server/audit_sentence.hpp"
#include "apps/server/routes.hpp"
#include "base/core/text.hpp"
#include "base/formats/host_list.hpp"

namespace joulepod {
namespace {

/// A search reads the log in pages, and stops after so many that one request stays quick.
constexpr int audit_search_page = 1000;
constexpr int most_audit_search_pages = 20;

Json audit_entry_json(const AuditEntry& entry) {
  return {{"id", entry.id},         {"time", format_rfc3339(entry.time)},
          {"who", entry.who},       {"action", to_record(entry.action)},
          {"target", entry.target}, {"before", entry.before},
          {"after", entry.after},   {"sentence", sentence_of(entry)}};
}

/// Whether a host list in the text, such as dgx[001-004], has that node.
bool lists_node(std::string_view text, std::string_view node) {
  for (std::string_view word : split(text, ' ')) {
    if (!contains(word, "[")) continue;
    word = word.substr(0, word.find_last_not_of(".,;:") + 1);
    const auto nodes = expand_hosts(word);
    if (nodes && std::ranges::count(*nodes, node) > 0) return true;
  }
  return false;
}

bool has_all_words(const AuditEntry& entry, std::string_view search) {
  const std::string text =
      lower(fmt::format("{} {} {}", format_rfc3339(entry.time),
                        name_in(audit_action_names, entry.action), sentence_of(entry)));
  return std::ranges::all_of(split(search, ' '), [&](std::string_view word) {
    return contains(text, word) || lists_node(text, word);
  });
}

}  // namespace

Answer get_audit(const Call& call) {
  int limit = 50;
  std::int64_t before = INT64_MAX;
  TRY(update(call.parameter("limit"), integer_in(1, 1000), limit));
  TRY(update(call.parameter("before"), integer_in(1, INT32_MAX), before));
  const std::string search = lower(call.parameter("search").value_or(Setting{}).text);
  const int page_size = search.empty() ? limit + 1 : audit_search_page;

  Json found = Json::array();
  const auto answer = [&](bool more) {
    return json_response(
        {{"entries", found}, {"more", more}, {"next_before", more ? Json(before) : Json()}});
  };
  for (int page = 0; page < most_audit_search_pages; ++page) {
    const std::vector<AuditEntry> entries =
        TRY(call.service.store->audit_before(before, page_size));
    for (const AuditEntry& entry : entries) {
      if (has_all_words(entry, search)) {
        if (std::ssize(found) == limit) return answer(/*more=*/true);
        found.push_back(audit_entry_json(entry));
      }
      before = entry.id;
    }
    if (std::ssize(entries) < page_size) return answer(/*more=*/false);
  }
  return answer(/*more=*/true);
}

}  // namespace joulepod
