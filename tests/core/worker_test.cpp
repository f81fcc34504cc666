#include "core/backend/worker/client.hpp"
#include "core/backend/worker/protocol.hpp"
#include "core/stages/catalog.hpp"
#include "core/stages/run_call.hpp"
#include "tests/support/arrays.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using testing::HasSubstr;

std::string worker_program() { return installation().programs() / "lockstep-worker"; }

HostResult take_log(Backend& backend, const Monitor& monitor = {}) {
  const Arrays inputs{{"input", array_of({1}, {1})}};
  const StageDeclaration& stage = find_stage("minus_log");
  return run_on(backend,
                make_call(stage, specs_of(inputs), stage.with_defaults({}), Precision::float32),
                inputs, monitor);
}

TEST(Worker, GivesTheSameBitsThroughSharedMemorySocketsAndPipes) {
  const Array scan = random_array(scan_spec(even_angles(97), 5, 601), 1);
  const ParameterValues parameters{{"center", 300.0}, {"size", Index{33}}};
  const Array expected = apply_stage(*open_here("cpu"), "backproject", scan, parameters);
  const std::string command = "'" + worker_program() + "' --backend cpu";
  for (const std::string& name :
       Names{"cpu", "worker:" + command, "worker:cat | " + command + " | cat"}) {
    const auto worker = start_worker(name, {installation()});
    const Array result = apply_stage(*worker, "backproject", scan, parameters);
    EXPECT_TRUE(same_bits(result, expected)) << name;
    EXPECT_EQ(result.spec(), expected.spec());
    EXPECT_TRUE(same_bits(worker->get(worker->put(scan)), scan)) << name;
  }
}

TEST(Worker, LinksNoCudaQtOrFileFormat) {
  const Folder folder;
  const auto worker = start_worker(
      "worker:echo $$ >" + folder / "pid" + "; exec '" + worker_program() + "' --backend cpu",
      {installation()});
  const std::string maps =
      read_text("/proc/" + split(read_text(folder / "pid"), '\n')[0] + "/maps");
  EXPECT_THAT(maps, HasSubstr("lockstep-worker"));
  EXPECT_THAT(maps, testing::Not(testing::ContainsRegex("libcu|libQt|libhdf5|libtiff")));
}

TEST(Worker, ProgressKeepsASlowStageAlive) {
  double last = 0;
  const auto worker = start_worker(test_worker("minus_log:slow"), {.timeout = 1});
  EXPECT_EQ(take_log(*worker, {{}, [&](double fraction) { last = fraction; }}).outputs[0].at(0), 0);
  EXPECT_GT(last, 0);
}

TEST(Worker, ASilentStageHasHungOnlyIfItDoesNoWork) {
  const auto busy = start_worker(test_worker("minus_log:busy"), {.timeout = 1});
  EXPECT_EQ(take_log(*busy).outputs[0].at(0), 0);
  const auto stuck = start_worker(test_worker("minus_log:hang"), {.timeout = 1});
  EXPECT_THAT(refusal<StageFailure>([&] { take_log(*stuck); }), HasSubstr("no progress"));
}

TEST(Worker, SurvivesACancel) {
  std::stop_source stop;
  const auto worker = start_worker(test_worker("minus_log:slow"), {installation()});
  EXPECT_THROW(take_log(*worker, {stop.get_token(), [&](double) { stop.request_stop(); }}),
               Cancelled);
  EXPECT_EQ(apply_stage(*worker, "median", array_of({1, 1}, {7})).at(0), 7);
}

TEST(Worker, ThatIgnoresACancelIsKilled) {
  std::stop_source stop;
  stop.request_stop();
  const auto worker = start_worker(test_worker("minus_log:hang"), {installation()});
  EXPECT_THROW(take_log(*worker, {stop.get_token(), {}}), Cancelled);
  EXPECT_THAT(refusal<StageFailure>([&] { take_log(*worker); }), HasSubstr("has gone"));
}

TEST(Worker, ThatIsNoWorkerIsUnavailable) {
  const auto reason = [](const char* name) {
    return refusal<Unavailable>([&] { start_worker(name, {installation()}); });
  };
  EXPECT_THAT(reason("worker:exit 7"), HasSubstr("exited with status 7"));
  EXPECT_THAT(reason("worker:echo Welcome to the cluster; sleep 9"),
              HasSubstr("it sent \"Welcome to the c"));
  EXPECT_THAT(reason("worker:cat"), HasSubstr("unexpected reply"));
  EXPECT_THAT(refusal([] { start_worker("cdua", {installation()}); }),
              HasSubstr("did you mean 'cuda'?"));
}

TEST(Protocol, IgnoresUnknownFieldsAndRefusesUnknownMessages) {
  EXPECT_EQ(
      std::get<protocol::Get>(protocol::decode({R"({"type":"get","id":7,"later":1})", {}})).id, 7);
  for (const char* header : {R"({"type":"dance"})", R"({"type":"get"})", "{"}) {
    EXPECT_THROW(protocol::decode({header, {}}), StageFailure) << header;
  }
}

TEST(Protocol, KeepsEachParametersType) {
  const Parameters parameters{{{"a", 3.0}, {"b", Index{3}}, {"c", "3"}, {"d", 0.1}}};
  const auto run =
      protocol::decode(protocol::encode(protocol::Run{.call = {.parameters = parameters}}));
  EXPECT_EQ(std::get<protocol::Run>(run).call.parameters, parameters);
}

}  // namespace
}  // namespace lockstep::test
