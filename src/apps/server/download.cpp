#include "apps/server/download.hpp"

#include <cctype>

namespace joulepod {
namespace {

constexpr std::size_t bytes_sent_at_once = 128 << 10;
/// File systems take names of 255 bytes.
constexpr std::size_t most_name_bytes = 200;
constexpr std::size_t most_name_part_bytes = 50;

/// "2026-07-14T09:30:00Z" becomes "2026-07-14T093000Z".
std::string as_name_part(std::string_view text) {
  std::string part = replace_all(text.substr(0, most_name_part_bytes), ":", "");
  for (char& c : part) {
    const bool is_safe =
        std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '.' || c == '_' || c == '+';
    if (!is_safe) c = '-';
  }
  return part;
}

}  // namespace

std::string download_name(const Call& call, std::string_view subject) {
  std::string name(subject);
  const auto add = [&](std::string_view prefix, std::string_view text) {
    name += fmt::format("_{}{}", prefix, as_name_part(text));
  };
  if (!call.name.empty()) add("", call.name);
  const OptionalSetting period = call.parameter("period");
  if (period) add("", period->text);
  for (const char* key :
       {"from", "to", "by", "group_kind", "user", "account", "partition", "profile", "nodes"}) {
    if (const OptionalSetting value = call.parameter(key))
      add(fmt::format("{}-", key), value->text);
  }
  // A period with no end is another each time.
  if (call.name.empty() && !period && !call.parameter("to"))
    add("at-", format_rfc3339(floor_to(wall_clock(), units::s)));
  return name.substr(0, most_name_bytes);
}

Download::~Download() {
  if (stream_) stream_->end(HttpStream::State::broken);
}

TextSink Download::sink() {
  return [this](std::string_view text) {
    waiting_ += text;
    return waiting_.size() < bytes_sent_at_once ? Result<void>{} : send_waiting();
  };
}

Result<void> Download::send_waiting() {
  if (!stream_) {
    HttpResponse response = head_();
    stream_ = std::make_shared<HttpStream>();
    response.stream = stream_;
    call_.respond(std::move(response));
  }
  if (!stream_->write(waiting_)) return failure("the client has hung up");
  waiting_.clear();
  return {};
}

Answer Download::finish() {
  if (stream_) {
    TRY(send_waiting());
    stream_->end(HttpStream::State::whole);
    return HttpResponse{};
  }
  HttpResponse response = head_();
  response.body = std::move(waiting_);
  return response;
}

}  // namespace joulepod
