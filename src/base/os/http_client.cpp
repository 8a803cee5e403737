#include "base/os/http_client.hpp"

#include <arpa/inet.h>
#include <curl/curl.h>

#include <array>
#include <functional>

#include "base/core/limits.hpp"
#include "base/core/text.hpp"
#include "base/os/shared_library.hpp"

namespace joulepod {
namespace {

struct Curl {
  SharedLibrary file;
  decltype(&curl_easy_init) init = FUNCTION_IN(file, curl_easy_init);
  decltype(&curl_easy_cleanup) cleanup = FUNCTION_IN(file, curl_easy_cleanup);
  decltype(&curl_easy_reset) reset = FUNCTION_IN(file, curl_easy_reset);
  decltype(&curl_easy_setopt) set = FUNCTION_IN(file, curl_easy_setopt);
  decltype(&curl_easy_perform) perform = FUNCTION_IN(file, curl_easy_perform);
  decltype(&curl_easy_getinfo) get = FUNCTION_IN(file, curl_easy_getinfo);
  decltype(&curl_easy_strerror) explain = FUNCTION_IN(file, curl_easy_strerror);
  decltype(&curl_slist_append) append = FUNCTION_IN(file, curl_slist_append);
  decltype(&curl_slist_free_all) free_list = FUNCTION_IN(file, curl_slist_free_all);
  decltype(&curl_url) new_url = FUNCTION_IN(file, curl_url);
  decltype(&curl_url_cleanup) free_url = FUNCTION_IN(file, curl_url_cleanup);
  decltype(&curl_url_set) set_url_part = FUNCTION_IN(file, curl_url_set);
  decltype(&curl_url_get) get_url_part = FUNCTION_IN(file, curl_url_get);
  decltype(&curl_url_strerror) explain_url = FUNCTION_IN(file, curl_url_strerror);
  decltype(&curl_easy_escape) escape = FUNCTION_IN(file, curl_easy_escape);
  decltype(&curl_free) free_text = FUNCTION_IN(file, curl_free);

  /// Copies and frees a string that libcurl made.
  [[nodiscard]] std::string take_text(char* text) const {
    const std::unique_ptr<char, decltype(free_text)> owner(text, free_text);
    return text == nullptr ? "" : text;
  }
};

Result<Curl> load_curl() {
  static const Result<Curl> curl = SharedLibrary::open("libcurl.so.4").map([](SharedLibrary file) {
    FUNCTION_IN(file, curl_global_init)(CURL_GLOBAL_DEFAULT);
    return Curl{file};
  });
  return curl;
}

struct Download {
  const HttpCall& request;
  HttpAnswer& answer;
  std::function<int()> status;
  Result<void> sink_result;
};

std::size_t take_body(char* data, std::size_t /*size*/, std::size_t count, void* target) {
  Download& download = *static_cast<Download*>(target);
  if (download.request.sink && download.status() == 200) {
    download.sink_result = download.request.sink({data, count});
    return download.sink_result ? count : 0;
  }
  download.answer.body.append(data, count);
  return download.answer.body.size() > limits::data_file_bytes ? 0 : count;
}

std::size_t take_header(char* data, std::size_t /*size*/, std::size_t count, void* target) {
  const std::string_view line(data, count);
  const std::size_t colon = line.find(':');
  auto& headers = static_cast<HttpAnswer*>(target)->headers;
  // Those before a status line were of another answer, such as a proxy's.
  if (line.starts_with("HTTP/")) headers.clear();
  if (colon != std::string::npos)
    headers.emplace_back(lower(line.substr(0, colon)), trim(line.substr(colon + 1)));
  return headers.size() > 1000 ? 0 : count;
}

int is_cancelled(void* flag, curl_off_t /*unused*/, curl_off_t /*unused*/, curl_off_t /*unused*/,
                 curl_off_t /*unused*/) {
  return *static_cast<const std::atomic<bool>*>(flag) ? 1 : 0;
}

/// Gives libcurl's details only for a certificate, since other details may quote a secret URL.
std::string why_it_failed(const Curl& curl, CURLcode code, std::string_view detail) {
  if (code == CURLE_WRITE_ERROR) return "the answer is past the limit on size";
  const bool certificate =
      code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
  return certificate && !detail.empty() ? printable(detail) : curl.explain(code);
}

/// An IPv6 address comes without its brackets.
Result<std::string> host_of_url(const Curl& curl, const std::string& url) {
  const std::unique_ptr<CURLU, decltype(curl.free_url)> parts(curl.new_url(), curl.free_url);
  char* text = nullptr;
  CURLUcode code = curl.set_url_part(parts.get(), CURLUPART_URL, url.c_str(), 0);
  if (code == CURLUE_OK) code = curl.get_url_part(parts.get(), CURLUPART_HOST, &text, 0);
  if (code != CURLUE_OK) return bad_input("the URL is not valid: {}", curl.explain_url(code));
  const std::string host = curl.take_text(text);
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

}  // namespace

std::string HttpAnswer::header(std::string_view name) const {
  for (const auto& [key, value] : headers) {
    if (key == name) return value;
  }
  return "";
}

Result<HttpAnswer> HttpClient::call(const HttpCall& request) {
  const Curl curl = TRY(load_curl());
  const std::string host = TRY(host_of_url(curl, request.url));
  if (!handle_) handle_.reset(curl.init(), curl.cleanup);
  CURL* handle = handle_.get();
  curl.reset(handle);
  curl_slist* lines = curl.append(nullptr, "Expect:");
  for (const std::string& line : request.headers) lines = curl.append(lines, line.c_str());
  const std::unique_ptr<curl_slist, decltype(curl.free_list)> headers(lines, curl.free_list);

  HttpAnswer answer;
  const auto status = [&] {
    long number = 0;
    curl.get(handle, CURLINFO_RESPONSE_CODE, &number);
    return static_cast<int>(number);
  };
  Download download{.request = request, .answer = answer, .status = status};
  curl.set(handle, CURLOPT_URL, request.url.c_str());
  curl.set(handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl.set(handle, CURLOPT_USERAGENT, "joulepod");
  curl.set(handle, CURLOPT_HTTPHEADER, lines);
  curl.set(handle, CURLOPT_NOSIGNAL, 1L);
  curl.set(handle, CURLOPT_TCP_KEEPALIVE, 1L);
  curl.set(handle, CURLOPT_CONNECTTIMEOUT, 10L);
  if (request.sink) {
    curl.set(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl.set(handle, CURLOPT_LOW_SPEED_TIME, static_cast<long>(request.timeout / units::s));
  } else {
    curl.set(handle, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout / units::s * 1000));
  }
  curl.set(handle, CURLOPT_WRITEFUNCTION, take_body);
  curl.set(handle, CURLOPT_WRITEDATA, &download);
  curl.set(handle, CURLOPT_HEADERFUNCTION, take_header);
  curl.set(handle, CURLOPT_HEADERDATA, &answer);
  if (is_loopback_host(host)) curl.set(handle, CURLOPT_PROXY, "");
  if (request.http2_socket) {
    curl.set(handle, CURLOPT_UNIX_SOCKET_PATH, request.http2_socket->c_str());
    curl.set(handle, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE));
  }
  if (request.basic_login) curl.set(handle, CURLOPT_USERPWD, request.basic_login->c_str());
  if (request.method) curl.set(handle, CURLOPT_CUSTOMREQUEST, request.method->c_str());
  if (request.ca_file) {
    curl.set(handle, CURLOPT_CAINFO, request.ca_file->c_str());
    // Otherwise the system's folder of authorities is trusted as well.
    curl.set(handle, CURLOPT_CAPATH, nullptr);
  }
  if (request.body) {
    curl.set(handle, CURLOPT_POSTFIELDS, request.body->data());
    curl.set(handle, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body->size()));
  }
  if (request.cancelled != nullptr) {
    curl.set(handle, CURLOPT_NOPROGRESS, 0L);
    curl.set(handle, CURLOPT_XFERINFOFUNCTION, is_cancelled);
    curl.set(handle, CURLOPT_XFERINFODATA, request.cancelled);
  }
  std::array<char, CURL_ERROR_SIZE> detail{};
  curl.set(handle, CURLOPT_ERRORBUFFER, detail.data());
  const CURLcode code = curl.perform(handle);
  curl.set(handle, CURLOPT_ERRORBUFFER, nullptr);
  TRY(std::move(download.sink_result));
  if (code != CURLE_OK) {
    return failure("{}: {}", printable(host), why_it_failed(curl, code, detail.data()));
  }
  answer.status = status();
  return answer;
}

std::string url_escape(std::string_view text) {
  // Without libcurl the call that this text is for fails, and says why.
  const Result<Curl> curl = load_curl();
  if (!curl || text.empty()) return "";
  return curl->take_text(curl->escape(nullptr, text.data(), static_cast<int>(text.size())));
}

bool is_loopback_host(std::string_view host) {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (::inet_pton(AF_INET, std::string(host).c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24 == 127);
}

Result<std::string> parse_safe_url(std::string_view url) {
  url = trim(url);
  while (url.ends_with('/')) url.remove_suffix(1);
  if (url.starts_with("https://")) return std::string(url);
  if (url.starts_with("http://")) {
    const Curl curl = TRY(load_curl());
    if (is_loopback_host(TRY(host_of_url(curl, std::string(url))))) return std::string(url);
  }
  return bad_input("write a URL that starts with https://, or with http:// for this machine only");
}

}  // namespace joulepod
