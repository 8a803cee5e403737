#include "apps/server/download.hpp"

namespace joulepod {
namespace {

constexpr std::size_t bytes_sent_at_once = 128 << 10;

}  // namespace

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
