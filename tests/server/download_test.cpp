#include <future>

#include "base/os/http_server.hpp"
#include "support/test_server.hpp"
#include "support/testing.hpp"

namespace joulepod::test {
namespace {

/// Hands each request to the test.
struct HeldRequests {
  std::promise<std::pair<HttpRequest, HttpServer::Respond>> arrived;
  std::unique_ptr<HttpServer> server =
      must(HttpServer::start({.listen = {"127.0.0.1", 0},
                              .handle = [this](HttpRequest request, HttpServer::Respond respond) {
                                arrived.set_value({std::move(request), std::move(respond)});
                              }}));

  std::shared_ptr<HttpStream> begin_stream() {
    auto stream = std::make_shared<HttpStream>();
    arrived.get_future().get().second({.stream = stream});
    return stream;
  }
  [[nodiscard]] std::future<Result<HttpAnswer>> call(const HttpCall& like) const {
    HttpCall request = like;
    request.url = server->url();
    return std::async(std::launch::async, [request] { return HttpClient().call(request); });
  }
};

const std::string a_mebibyte(1 << 20, 'x');

}  // namespace

TEST(Downloads, HaveNoLimitOnSize) {
  HeldRequests held;
  std::size_t bytes = 0;
  auto answer = held.call({.sink = [&](std::string_view piece) -> Result<void> {
    bytes += piece.size();
    return {};
  }});
  const auto stream = held.begin_stream();
  for (int i = 0; i < 70; ++i) ASSERT_TRUE(stream->write(a_mebibyte));
  stream->end(HttpStream::State::whole);
  EXPECT_EQ(must(answer.get()).status, 200);
  EXPECT_EQ(bytes, 70 << 20);
}

TEST(Downloads, OneThatBreaksOffIsNeverTakenForWhole) {
  HeldRequests held;
  auto answer = held.call({});
  const auto stream = held.begin_stream();
  stream->write("a part");
  stream->end(HttpStream::State::broken);
  EXPECT_FALSE(answer.get());
}

TEST(Downloads, StopWhenTheClientHangsUp) {
  HeldRequests held;
  auto answer = held.call(
      {.sink = [](std::string_view /*piece*/) { return Result<void>(failure("enough")); }});
  const auto stream = held.begin_stream();
  int written = 0;
  while (written < 1000 && stream->write(a_mebibyte)) ++written;
  EXPECT_LT(written, 100);
  EXPECT_EQ(error_of(answer.get()), "enough");
}

TEST(Downloads, StopWithTheServer) {
  HeldRequests held;
  auto answer = held.call({});
  const auto stream = held.begin_stream();
  stream->write("a part");
  held.server.reset();
  EXPECT_FALSE(stream->write("more"));
  const auto outcome = answer.get();
  EXPECT_TRUE(!outcome || outcome->status == 503);
}

TEST(Downloads, WorkThatHasSentNothingYetLearnsThatItIsAbandoned) {
  HeldRequests held;
  std::atomic<bool> cancelled = false;
  auto answer = held.call({.cancelled = &cancelled});
  const HttpRequest request = held.arrived.get_future().get().first;
  EXPECT_FALSE(request.abandoned());
  cancelled = true;
  EXPECT_TRUE(eventually(request.abandoned));
  EXPECT_FALSE(answer.get());
}

TEST(Downloads, AreTheSameFromAServerAsFromItsFile) {
  const TestServer server;
  const TempDir folder;
  std::string jobs = "JobID|User|Start|End|NodeList|AllocTRES|JobName\n";
  for (int job = 1; job <= 1500; ++job)
    jobs += fmt::format("{}|ada|2024-07-01T00:00:00|2024-07-01T01:00:00|n{}|gres/gpu=8|学習\n", job,
                        job);
  const Words file{"--ledger", server.state_dir() + "/ledger.sqlite"};
  const FakeNode head;
  ASSERT_EQ(head.run(Words{"import", folder.write("sacct.txt", jobs)} + file).status, 0);
  const Words site{"--pue", "1.2", "--grid", "300g/kWh"};
  for (const Words& command : {Words{"report", "--audit"}, {"jobs", "--csv"}}) {
    const std::string text = server.run(command).out;
    EXPECT_EQ(std::ranges::count(text, '\n'), 1501);
    EXPECT_EQ(text, head.run(command + file + site).out);
  }
  const JsonInput list = server.run({"jobs", "--json"}).json();
  EXPECT_EQ(list["jobs"].size(), 1500);
  EXPECT_EQ(list["jobs"].back()["name"], "学習");
}

}  // namespace joulepod::test
