#include "base/os/http_server.hpp"

#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <sys/resource.h>

#include <array>
#include <charconv>
#include <mutex>
#include <optional>
#include <set>

#include "base/core/limits.hpp"
#include "base/os/descriptor.hpp"
#include "base/os/http_client.hpp"
#include "base/os/shared_library.hpp"

namespace joulepod {
namespace {

struct Microhttpd {
  SharedLibrary file;
  decltype(&MHD_start_daemon) start = FUNCTION_IN(file, MHD_start_daemon);
  decltype(&MHD_stop_daemon) stop = FUNCTION_IN(file, MHD_stop_daemon);
  decltype(&MHD_get_connection_values) values = FUNCTION_IN(file, MHD_get_connection_values);
  decltype(&MHD_get_connection_info) info = FUNCTION_IN(file, MHD_get_connection_info);
  decltype(&MHD_suspend_connection) suspend = FUNCTION_IN(file, MHD_suspend_connection);
  decltype(&MHD_resume_connection) resume = FUNCTION_IN(file, MHD_resume_connection);
  decltype(&MHD_create_response_from_buffer) create =
      FUNCTION_IN(file, MHD_create_response_from_buffer);
  decltype(&MHD_create_response_from_callback) create_streamed =
      FUNCTION_IN(file, MHD_create_response_from_callback);
  decltype(&MHD_set_connection_option) set_option = FUNCTION_IN(file, MHD_set_connection_option);
  decltype(&MHD_add_response_header) add_header = FUNCTION_IN(file, MHD_add_response_header);
  decltype(&MHD_queue_response) queue = FUNCTION_IN(file, MHD_queue_response);
  decltype(&MHD_destroy_response) destroy = FUNCTION_IN(file, MHD_destroy_response);
};

struct Exchange {
  HttpRequest request;
  std::size_t body_limit = 0;
  bool begun = false;

  std::mutex mutex;
  std::optional<HttpResponse> response;
  /// Set while the connection is suspended.
  std::function<void()> resume;
  std::shared_ptr<HttpStream> stream;
  /// The connection's socket, or -1 once the exchange has ended.
  int socket = -1;

  void answer(HttpResponse given) {
    const std::lock_guard lock(mutex);
    if (response) {
      if (given.stream) given.stream->end(HttpStream::State::broken);
      return;
    }
    stream = given.stream;
    response = std::move(given);
    if (!resume) return;
    const std::function<void()> resume_once = std::exchange(resume, nullptr);
    resume_once();
  }

  void end() {
    answer({503});
    const std::lock_guard lock(mutex);
    socket = -1;
    if (stream) stream->end(HttpStream::State::broken);
  }

  /// The library does not watch a connection that is suspended.
  bool is_abandoned() {
    const std::lock_guard lock(mutex);
    pollfd watched{socket, POLLRDHUP, 0};
    return socket < 0 || ::poll(&watched, 1, 0) > 0;
  }
};

struct StreamedBody {
  std::shared_ptr<HttpStream> stream;
  std::function<void()> suspend;
  std::function<void()> resume;

  static ssize_t read(void* self, std::uint64_t /*position*/, char* buffer, std::size_t size) {
    const auto& body = *static_cast<StreamedBody*>(self);
    const HttpStream::Taken taken = body.stream->take({buffer, size}, body.suspend, body.resume);
    if (taken.bytes > 0 || taken.state == HttpStream::State::open)
      return static_cast<ssize_t>(taken.bytes);
    return taken.state == HttpStream::State::whole ? MHD_CONTENT_READER_END_OF_STREAM
                                                   : MHD_CONTENT_READER_END_WITH_ERROR;
  }

  static void destroy(void* self) {
    const std::unique_ptr<StreamedBody> owned(static_cast<StreamedBody*>(self));
  }
};

using SharedExchange = std::shared_ptr<Exchange>;

HttpResponse too_large(std::size_t limit) {
  return {413, fmt::format(R"({{"error": "the body is past the limit of {} bytes"}})", limit)};
}

/// The host and the port.
std::pair<std::string, std::string> numeric_name(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(address, address->sa_family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6),
                host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), port.data()};
}

Result<Descriptor> listening_socket(ListenAddress& address) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string host = address.host == "localhost" ? "127.0.0.1" : address.host;
  if (::getaddrinfo(host.c_str(), std::to_string(address.port).c_str(), &hints, &found) != 0) {
    return bad_input("{} is no address of this machine", quote(address.host));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owned(found, ::freeaddrinfo);
  Descriptor socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const int yes = 1;
  ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  if (::bind(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), found->ai_addr, &found->ai_addrlen) != 0) {
    return system_failure(fmt::format("listen on {}:{}", address.host, address.port));
  }
  address.port = std::stoi(numeric_name(found->ai_addr).second);
  return socket;
}

class MicrohttpdServer final : public HttpServer {
 public:
  MicrohttpdServer(Microhttpd library, Options options)
      : mhd_(library), options_(std::move(options)) {}

  ~MicrohttpdServer() override {
    // The library must not be stopped with a connection suspended.
    std::unique_lock lock(mutex_);
    stopping_ = true;
    for (const SharedExchange& exchange : waiting_) exchange->end();
    lock.unlock();
    if (daemon_ != nullptr) mhd_.stop(daemon_);
  }

  Result<void> listen() {
    Descriptor socket = TRY(listening_socket(options_.listen));
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = std::max(files.rlim_cur,
                              std::min<rlim_t>(files.rlim_max, options_.most_connections + 1024));
    ::setrlimit(RLIMIT_NOFILE, &files);
    const bool tls = !options_.key.empty();
    // The library closes it. A child that inherited it would keep the port after the server ends.
    const int library_socket = ::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0);
    daemon_ = mhd_.start(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME | (tls ? MHD_USE_TLS : 0), 0,
        nullptr, nullptr, on_data, this, MHD_OPTION_LISTEN_SOCKET, library_socket,
        MHD_OPTION_CONNECTION_LIMIT, options_.most_connections, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
        is_loopback_host(options_.listen.host) ? 0U : limits::connections_for_each_address,
        MHD_OPTION_CONNECTION_TIMEOUT, limits::idle_connection_seconds, MHD_OPTION_URI_LOG_CALLBACK,
        on_begin, this, MHD_OPTION_NOTIFY_COMPLETED, on_end, this,
        tls ? MHD_OPTION_HTTPS_MEM_KEY : MHD_OPTION_END, options_.key.c_str(),
        MHD_OPTION_HTTPS_MEM_CERT, options_.certificate.c_str(), MHD_OPTION_HTTPS_PRIORITIES,
        "NORMAL:-VERS-TLS1.0:-VERS-TLS1.1", MHD_OPTION_END);
    if (daemon_ != nullptr) return {};
    return failure("cannot start the HTTP server{}",
                   tls ? "; check that the certificate and the key are a pair, in PEM" : "");
  }

  [[nodiscard]] std::string url() const override {
    const std::string& host = options_.listen.host;
    return fmt::format("http{}://{}:{}", options_.key.empty() ? "" : "s",
                       contains(host, ":") ? '[' + host + ']' : host, options_.listen.port);
  }

 private:
  static void* on_begin(void* /*server*/, const char* target, MHD_Connection* /*connection*/) {
    auto exchange = std::make_unique<SharedExchange>(std::make_shared<Exchange>());
    (*exchange)->request.target = target == nullptr ? "" : target;
    return exchange.release();
  }

  static void on_end(void* server, MHD_Connection* /*connection*/, void** state,
                     MHD_RequestTerminationCode /*why*/) {
    const std::unique_ptr<SharedExchange> exchange(static_cast<SharedExchange*>(*state));
    *state = nullptr;
    auto& self = *static_cast<MicrohttpdServer*>(server);
    const std::lock_guard lock(self.mutex_);
    if (!exchange) return;
    self.waiting_.erase(*exchange);
    (*exchange)->end();
  }

  static MHD_Result on_value(void* target, MHD_ValueKind kind, const char* key, const char* value) {
    HttpRequest& request = *static_cast<HttpRequest*>(target);
    const char* text = value == nullptr ? "" : value;
    if (kind == MHD_HEADER_KIND) {
      request.headers[lower(key)] = text;
    } else if (kind == MHD_COOKIE_KIND) {
      request.cookies[key] = text;
    } else {
      request.query[key] = text;
    }
    return MHD_YES;
  }

  static MHD_Result on_data(void* server, MHD_Connection* connection, const char* path,
                            const char* method, const char* /*version*/, const char* data,
                            std::size_t* size, void** state) {
    auto& self = *static_cast<MicrohttpdServer*>(server);
    const SharedExchange& exchange = *static_cast<SharedExchange*>(*state);
    if (!exchange->begun) {
      exchange->begun = true;
      return self.begin(connection, *exchange, method, path);
    }
    if (*size == 0) return self.finish(connection, exchange);
    // Only a chunked body can grow past its limit here, and then there is no way to answer.
    if (exchange->request.body.size() + *size > exchange->body_limit) return MHD_NO;
    exchange->request.body.append(data, *size);
    *size = 0;
    return MHD_YES;
  }

  MHD_Result begin(MHD_Connection* connection, Exchange& exchange, const char* method,
                   const char* path) {
    HttpRequest& request = exchange.request;
    request.method = method;
    request.path = path;
    request.address =
        numeric_name(mhd_.info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr).first;
    for (const MHD_ValueKind kind : {MHD_HEADER_KIND, MHD_COOKIE_KIND, MHD_GET_ARGUMENT_KIND})
      mhd_.values(connection, kind, on_value, &request);
    exchange.body_limit = options_.body_limit ? options_.body_limit(request) : 0;
    const std::size_t announced =
        std::strtoull(request.header("content-length").c_str(), nullptr, 10);
    return announced > exchange.body_limit ? send(connection, too_large(exchange.body_limit))
                                           : MHD_YES;
  }

  MHD_Result finish(MHD_Connection* connection, const SharedExchange& exchange) {
    if (!exchange->request.method.empty()) {
      exchange->socket = mhd_.info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
      exchange->request.abandoned = [exchange] { return exchange->is_abandoned(); };
      HttpRequest request = std::exchange(exchange->request, {});
      options_.handle(std::move(request),
                      [exchange](HttpResponse response) { exchange->answer(std::move(response)); });
    }
    const std::scoped_lock lock(mutex_, exchange->mutex);
    if (stopping_ && !exchange->response) exchange->response = {503};
    if (stopping_ && exchange->stream) exchange->stream->end(HttpStream::State::broken);
    if (!exchange->response || exchange->stream) waiting_.insert(exchange);
    if (exchange->response) {
      HttpResponse response = std::exchange(*exchange->response, {});
      return send(connection, std::move(response));
    }
    mhd_.suspend(connection);
    exchange->resume = [resume = mhd_.resume, connection] { resume(connection); };
    return MHD_YES;
  }

  MHD_Response* streamed(MHD_Connection* connection, std::shared_ptr<HttpStream> stream) const {
    constexpr std::size_t block_bytes = 64 << 10;
    mhd_.set_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, limits::stalled_download_seconds);
    auto body = std::make_unique<StreamedBody>(
        StreamedBody{.stream = std::move(stream),
                     .suspend = [suspend = mhd_.suspend, connection] { suspend(connection); },
                     .resume = [resume = mhd_.resume, connection] { resume(connection); }});
    return mhd_.create_streamed(MHD_SIZE_UNKNOWN, block_bytes, StreamedBody::read, body.release(),
                                StreamedBody::destroy);
  }

  MHD_Result send(MHD_Connection* connection, HttpResponse response) const {
    MHD_Response* reply = response.stream ? streamed(connection, std::move(response.stream))
                                          : mhd_.create(response.body.size(), response.body.data(),
                                                        MHD_RESPMEM_MUST_COPY);
    mhd_.add_header(reply, "Content-Type", response.content_type.c_str());
    for (const auto& [name, value] : response.headers)
      mhd_.add_header(reply, name.c_str(), value.c_str());
    const MHD_Result queued = mhd_.queue(connection, response.status, reply);
    mhd_.destroy(reply);
    return queued;
  }

  Microhttpd mhd_;
  Options options_;
  MHD_Daemon* daemon_ = nullptr;
  std::mutex mutex_;
  std::set<SharedExchange> waiting_;
  bool stopping_ = false;
};

}  // namespace

Result<ListenAddress> parse_listen_address(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view port = text.substr(colon + 1);
  ListenAddress address{
      colon == std::string::npos || colon == 0 ? "127.0.0.1" : std::string(text.substr(0, colon)),
      -1};
  std::erase_if(address.host, [](char c) { return c == '[' || c == ']'; });
  const auto read = std::from_chars(port.data(), port.data() + port.size(), address.port);
  if (read.ptr == port.data() + port.size() && address.port >= 0 && address.port <= 65535)
    return address;
  return bad_input("{} is not HOST:PORT; write 127.0.0.1:9584", quote(text));
}

Result<std::unique_ptr<HttpServer>> HttpServer::start(Options options) {
  auto server = std::make_unique<MicrohttpdServer>(
      Microhttpd{TRY(SharedLibrary::open("libmicrohttpd.so.12"))}, std::move(options));
  TRY(server->listen());
  return server;
}

}  // namespace joulepod
