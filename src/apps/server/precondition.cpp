#include "apps/server/precondition.hpp"

#include <algorithm>
#include <string_view>

#include "base/core/text.hpp"

namespace joulepod {
namespace {

/// The header is "*", or versions with commas between them. Their quotation marks may be left out.
bool header_names_version(std::string_view header, const Precondition::Version& version) {
  return version && std::ranges::any_of(split(header, ','), [&](std::string_view tag) {
           return trim(tag) == "*" || replace_all(trim(tag), "\"", "") == *version;
         });
}

}  // namespace

Precondition::Precondition(const HttpRequest& request)
    : if_match_(request.header("if-match")), if_none_match_(request.header("if-none-match")) {}

Answer Precondition::guard(const Call& call, Answer (*write)(const Call&, Precondition&)) {
  Precondition precondition(call.request);
  Answer answer = write(call, precondition);
  if (precondition.refused_) return error_response(412, answer.error().message);
  return answer;
}

Result<void> Precondition::check(const std::string& what, const Version& present,
                                 const Version& wanted) {
  if (present == wanted) return {};
  const bool exists_already = header_names_version(if_none_match_, present);
  refused_ = exists_already || (!if_match_.empty() && !header_names_version(if_match_, present));
  if (!refused_) return {};
  if (exists_already)
    return bad_input("name: {} exists already; edit it, or choose another name", what);
  if (!present) return bad_input("nothing is changed, since {} has been removed meanwhile", what);
  return bad_input("nothing is changed, since {} has been changed meanwhile; look at it again",
                   what);
}

}  // namespace joulepod
