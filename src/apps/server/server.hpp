#pragma once

#include "apps/server/rate_limit.hpp"
#include "apps/server/routes.hpp"

namespace joulepod {

/// The HTTP server over a cluster's service. It runs on its own threads for as long as it exists.
class Server {
 public:
  /// Anywhere but on loopback, it refuses to start without TLS.
  static Result<std::unique_ptr<Server>> start(std::unique_ptr<ClusterService> service);
  explicit Server(std::unique_ptr<ClusterService> service);

  [[nodiscard]] std::string url() const { return http_->url(); }
  [[nodiscard]] ClusterService& service() { return *service_; }

 private:
  void receive(HttpRequest request, const HttpServer::Respond& respond);
  Workers& workers_for(Lane lane);
  void sync(const HttpRequest& request, const HttpServer::Respond& respond);
  void admit(const Route& route, const std::string& name, const HttpRequest& request,
             const HttpServer::Respond& respond);

  std::unique_ptr<ClusterService> service_;
  RateLimit by_address_;
  RateLimit by_caller_;
  Workers slow_workers_;
  Workers receipt_workers_;
  Workers download_workers_;
  Workers workers_;
  std::jthread ticker_;
  std::jthread budget_keeper_;
  std::jthread steerer_;
  std::jthread sleep_keeper_;
  std::jthread suspender_;
  std::jthread extender_;
  std::jthread housekeeper_;
  std::jthread allowance_keeper_;
  std::jthread job_follower_;
  std::jthread report_follower_;
  std::jthread pruner_;
  std::jthread meter_poller_;
  std::unique_ptr<HttpServer> http_;
};

}  // namespace joulepod
