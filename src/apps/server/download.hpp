#pragma once

#include "apps/server/routes.hpp"
#include "base/core/text_sink.hpp"

namespace joulepod {

/// An answer that may be long. A short one is sent whole, so that a failure has its own status. A
/// long one is sent as it is made, and a failure then cuts the connection.
class Download {
 public:
  /// `head` gives the response without its body, and is called once that is needed.
  Download(const Call& call, std::function<HttpResponse()> head)
      : call_(call), head_(std::move(head)) {}
  Download(const Download&) = delete;
  Download& operator=(const Download&) = delete;
  ~Download();

  /// It fails once the client has hung up.
  [[nodiscard]] TextSink sink();
  /// What the route returns, once all is written.
  Answer finish();

 private:
  Result<void> send_waiting();

  const Call& call_;
  std::function<HttpResponse()> head_;
  std::string waiting_;
  std::shared_ptr<HttpStream> stream_;
};

/// A file's name, without its extension, that says what was asked for: "report_by-user_2026-Q3".
/// It has only letters, digits and `._+-`.
std::string download_name(const Call& call, std::string_view subject);

}  // namespace joulepod
