// Nodes that are taken out of service, and reservations.
#include <gtest/gtest.h>

#include <random>

#include "engine/reservations/calendar.h"
#include "tests/support/rig.h"
#include "trestle/text.h"

namespace trestle::test {
namespace {

using enum ReservationFlag;
using Change = UpdateNodes::State;
using Texts = std::vector<std::string>;
using std::chrono::days;
using std::chrono::hours;

ClusterInfo cluster(Rig& rig, const Caller& caller = root) {
  return expect<ClusterInfo>(rig.call(caller, ClusterQuery{})).value();
}

Rig reopened(const Rig& rig, Config config = small_cluster()) {
  return Rig(std::move(config), {.disk = rig.disk(), .now = rig.now()});
}

// For ann, from `lead` on.
EditReservation reserve(const Rig& rig, std::string name, std::string nodes, Minutes lead = {},
                        Minutes duration = hours(1), std::vector<ReservationFlag> flags = {}) {
  EditReservation command{.name = std::move(name), .start = rig.now() + lead, .duration = duration};
  if (!nodes.empty()) command.nodes.assign = {std::move(nodes)};
  command.users.assign = {"ann"};
  command.flags.add = std::move(flags);
  return command;
}

SubmitJob inside(std::string reservation, Resources resources = {}, Hold hold = Hold::None) {
  SubmitJob command = job(std::move(resources));
  command.settings.reservation = std::move(reservation);
  command.settings.hold = hold;
  return command;
}

TEST(NodeStates, ADrainedNodeFinishesItsJobsAndTakesNoMoreUntilResumed) {
  Rig first;
  const JobId running = first.submit(job({.required_nodes = "n1"}));
  EXPECT_EQ(first.refusal(ann, UpdateNodes{"n1", Change::Drain, "fan"}), ErrorCode::InvalidUser);
  EXPECT_EQ(first.refusal(root, UpdateNodes{"n1", Change::Drain, " "}), ErrorCode::Invalid);
  EXPECT_EQ(first.refusal(root, UpdateNodes{"n[1,9]", Change::Drain, "fan"}), ErrorCode::InvalidNodeName);
  EXPECT_EQ(first.refusal(root, UpdateNodes{"n1", Change::Resume}), ErrorCode::InvalidNodeState);
  first.must(UpdateNodes{"n1", Change::Drain, "fan", "rack 2"});
  const JobId waiting = first.submit(job({.required_nodes = "n1"}));

  Rig rig = reopened(first);
  EXPECT_EQ(cluster(rig).nodes[1].note, (NodeNote{true, false, false, "fan", "root", first.now(), "rack 2"}));
  EXPECT_EQ(rig.status(running), "RUNNING");
  EXPECT_TRUE(rig.status(waiting).starts_with("ReqNodeNotAvail"));
  rig.must(UpdateNodes{"ALL", Change::Resume});
  EXPECT_EQ(rig.status(waiting), "RUNNING");
  EXPECT_EQ(cluster(rig).nodes[1].note, NodeNote{.comment = "rack 2"});
  const auto record = expect<TransactionList>(rig.call(root, TransactionsQuery{.actions = {"Modify Nodes"}})).value();
  ASSERT_EQ(record.transactions.size(), 2);
  EXPECT_EQ(record.transactions[0].info, "State=DRAIN Reason=fan Comment=rack 2");
}

TEST(NodeStates, DownRequeuesRunsAndWaitsForNoSilentNode) {
  Rig rig;
  const JobId wide = rig.submit(job({.min_nodes = 2, .required_nodes = "n[0-1]"}));
  const JobId cut_off = rig.submit(job({.required_nodes = "n2"}));
  rig.must(ReportNode{NodeId{2}, false});
  rig.must(UpdateNodes{"n[1-2]", Change::Down, "power"});
  EXPECT_EQ(rig.status(wide), "COMPLETING");
  EXPECT_TRUE(cluster(rig).nodes[0].is_completing);
  EXPECT_EQ(rig.jobs({.jobs = {{cut_off}}, .states = {JobState::Pending}}).size(), 1);
  rig.end(rig.started[0].run);
  EXPECT_EQ(rig.jobs({.jobs = {{wide}}, .states = {JobState::Pending}}).size(), 1);
  rig.must(UpdateNodes{"n1", Change::Undrain});
  EXPECT_TRUE(cluster(rig).nodes[1].note.is_down);
  EXPECT_EQ(rig.audit(), Texts());
}

TEST(NodeStates, ResumeOverrulesTheConfigurationUntilThatChanges) {
  Config config = small_cluster();
  config.nodes[0].drain_reason = config.nodes[1].drain_reason = "new";
  Rig first(config);
  first.must(UpdateNodes{"n[0-1]", Change::Resume});
  first.must(UpdateNodes{"n3", Change::Fail, "memory"});
  config.nodes[1].drain_reason = "retired";
  std::swap(config.nodes[2], config.nodes[3]);
  Rig rig = reopened(first, config);
  Texts reasons;
  for (const NodeInfo& node : cluster(rig).nodes) reasons.push_back(node.config.name + ':' + node.note.reason);
  EXPECT_EQ(reasons, (Texts{"n0:", "n1:retired", "n3:memory", "n2:"}));
}

TEST(Reservations, AreRefusedWholeForAnyFault) {
  Rig rig;
  EditReservation first = reserve(rig, "first", "n0", hours(48));
  first.licenses = {{{"cad", 6}}};
  rig.must(first);
  rig.submit(job({.required_nodes = "n1"}, Minutes(30)));
  struct Row {
    void (*spoil)(EditReservation&);
    std::optional<ErrorCode> code;
  };
  const Row rows[] = {
      {[](auto& r) { r.name = "first"; }, ErrorCode::Invalid},
      {[](auto& r) { r.start.reset(); }, ErrorCode::Invalid},
      {[](auto& r) { *r.start -= hours(1); }, ErrorCode::Invalid},
      {[](auto& r) { r.duration = Minutes(0); }, ErrorCode::Invalid},
      {[](auto& r) { r.duration = Minutes(61), r.flags.add = {Hourly}; }, ErrorCode::Invalid},
      {[](auto& r) { r.flags.add = {Daily, Weekly}; }, ErrorCode::Invalid},
      {[](auto& r) { r.users = {}; }, ErrorCode::Invalid},
      {[](auto& r) { r.users.assign = {"ann", "-bob"}; }, ErrorCode::InvalidUser},
      {[](auto& r) { r.groups.assign = {"users"}; }, ErrorCode::Invalid},
      {[](auto& r) { r.accounts.assign = {"nowhere"}; }, ErrorCode::InvalidAccount},
      {[](auto& r) { r.partition = "nowhere"; }, ErrorCode::InvalidPartition},
      {[](auto& r) { r.nodes = {}; }, ErrorCode::Invalid},
      {[](auto& r) { r.nodes.assign = {"n9"}; }, ErrorCode::InvalidNodeName},
      {[](auto& r) { r.nodes.assign = {"n1"}; }, ErrorCode::NodesBusy},
      {[](auto& r) { r.nodes.assign = {"n1"}, r.flags.add = {IgnoreJobs}; }, std::nullopt},
      {[](auto& r) { r.nodes.assign = {"n1"}, *r.start += Minutes(30); }, std::nullopt},
      {[](auto& r) { r.nodes.assign = {"n0"}, r.duration = hours(48); }, std::nullopt},
      {[](auto& r) { r.nodes.assign = {"n0"}, r.duration = hours(49); }, ErrorCode::ReservationOverlaps},
      {[](auto& r) { r.nodes.assign = {"n0"}, r.flags.add = {Daily}; }, ErrorCode::ReservationOverlaps},
      {[](auto& r) { r.nodes.assign = {"n0"}, r.flags.add = {Daily, Maintenance}; }, std::nullopt},
      {[](auto& r) { r.nodes = {}, r.node_count = 4; }, ErrorCode::NodesBusy},
      {[](auto& r) { r.nodes = {}, r.node_count = 5; }, ErrorCode::NodeConfiguration},
      {[](auto& r) { r.licenses = {{{"nothing"}}}; }, ErrorCode::InvalidLicense},
      {[](auto& r) { r.licenses = {{{"cad", 5}}}; }, std::nullopt},
      {[](auto& r) { r.licenses = {{{"cad", 5}}}, r.flags.add = {Daily}; }, ErrorCode::InvalidLicense},
  };
  for (const Row& row : rows) {
    EditReservation command = reserve(rig, "second", "n2");
    row.spoil(command);
    EXPECT_EQ(rig.refusal(root, command), row.code) << "row " << &row - rows;
    if (!row.code) rig.must(EditReservation{PolicyVerb::Delete, "second"});
    EXPECT_EQ(cluster(rig).reservations.size(), 1);
  }
  EXPECT_EQ(rig.refusal(ann, reserve(rig, "own", "n2")), ErrorCode::InvalidUser);
}

TEST(Reservations, PickTheNodesFreeSoonestAndReplaceThoseLost) {
  Config config = small_cluster(5);
  for (const std::size_t at : {0U, 1U, 2U, 3U}) config.nodes[at].features = {"ssd"};
  Rig rig(config);
  rig.submit(job({.required_nodes = "n0"}, Minutes(50)));
  rig.submit(job({.required_nodes = "n1"}, Minutes(40)));
  rig.submit(job({.required_nodes = "n2"}, Minutes(30)));
  EditReservation command = reserve(rig, "", "", hours(1));
  command.node_count = 2;
  command.features = "ssd";
  EXPECT_EQ(expect<PolicyEdited>(rig.call(root, command))->records, Texts{"ann_1"});
  EXPECT_EQ(cluster(rig).reservations.at(0).nodes, (Texts{"n2", "n3"}));
  rig.must(UpdateNodes{"n3", Change::Drain, "fan"});
  EXPECT_EQ(cluster(rig).reservations.at(0).nodes, (Texts{"n1", "n2"}));
  rig.must(EditReservation{.verb = PolicyVerb::Modify, .name = "ann_1", .node_count = 1});
  EXPECT_EQ(cluster(rig).reservations.at(0).nodes, Texts{"n2"});
}

TEST(Reservations, AdmitOnlyTheirPeopleAndWhatTheyCouldHold) {
  Config config = small_cluster();
  config.partitions[1].requires_reservation = true;
  config.private_data.reservations = true;
  Rig rig(config);
  EditReservation command = reserve(rig, "class", "n[0-1]", hours(1));
  command.partition = "side";
  rig.must(command);
  EXPECT_EQ(rig.refusal(bob, inside("class")), ErrorCode::ReservationDenied);
  EXPECT_EQ(cluster(rig, bob).reservations.size(), 0);
  EXPECT_EQ(cluster(rig, ann).reservations.size(), 1);
  EXPECT_EQ(rig.refusal(ann, inside("other")), ErrorCode::InvalidReservation);
  EXPECT_EQ(rig.refusal(ann, inside("class", {.min_nodes = 3})), ErrorCode::NodeConfiguration);
  EXPECT_EQ(rig.refusal(ann, inside("class", {.required_nodes = "n2"})), ErrorCode::NodeConfiguration);
  const JobId id = rig.submit(inside("class", {.min_nodes = 2}, Hold::User));
  EXPECT_EQ(rig.jobs().at(0).settings.partitions, Texts{"side"});
  EXPECT_EQ(rig.refusal(ann, UpdateJobs{.jobs = {{id}}, .reservation = ""}), ErrorCode::AccessDenied);
  EXPECT_EQ(rig.refusal(root, EditReservation{PolicyVerb::Delete, "class"}), ErrorCode::ReservationInUse);

  // An account stands for those below it, and a job must pass both lists.
  rig.must(EditReservation{
      .verb = PolicyVerb::Modify, .name = "class", .users = {Texts{"-ann"}}, .accounts = {Texts{"Science"}}});
  EXPECT_EQ(rig.jobs().at(0).settings.reservation, "");
  EXPECT_EQ(rig.refusal(ann, inside("class")), ErrorCode::ReservationDenied);
  EXPECT_EQ(rig.refusal(bob, inside("class")), std::nullopt);

  rig.must(
      EditReservation{.verb = PolicyVerb::Modify, .name = "class", .users = {Texts()}, .groups = {Texts{"tutors"}}});
  Caller tutor = ann;
  tutor.groups = {"tutors"};
  const UpdateJobs move{.jobs = {{id}}, .reservation = "class"};
  EXPECT_EQ(rig.refusal(ann, move), ErrorCode::ReservationDenied);
  EXPECT_EQ(rig.refusal(tutor, move), std::nullopt);
  EXPECT_EQ(rig.refusal(tutor, inside("class")), std::nullopt);
}

TEST(Reservations, EndTheirRunsAfterTheOverrunAndHoldWhatWaits) {
  Config config = small_cluster(1);
  config.reservation_overrun = Minutes(2);
  Rig first(config);
  first.must(reserve(first, "class", "n0"));
  const JobId running = first.submit(inside("class", {.exclusive = true}));
  const JobId waiting = first.submit(inside("class"));
  EXPECT_EQ(cluster(first).nodes[0].reservation, "class");
  first.must(EditReservation{.verb = PolicyVerb::Modify, .name = "class", .duration_change = Minutes(-55)});
  first.pass(Minutes(6));
  EXPECT_EQ(first.status(waiting), "ReservationDeleted");
  EXPECT_EQ(first.status(running), "RUNNING");

  Rig rig = reopened(first, config);
  rig.pass(Minutes(1));
  ASSERT_EQ(rig.kills.size(), 1);
  rig.end(rig.kills[0].run);
  EXPECT_EQ(rig.status(running), "TIMEOUT");
  EXPECT_EQ(cluster(rig).reservations.size(), 0);
  EXPECT_EQ(rig.refusal(ann, UpdateJobs{.jobs = {{waiting}}, .hold = Hold::None}), std::nullopt);
  EXPECT_EQ(rig.status(waiting), "RUNNING");
  EXPECT_EQ(expect<PolicyEdited>(rig.call(root, reserve(rig, "", "n0", hours(1))))->records, Texts{"ann_2"});
}

TEST(Reservations, RepeatAcrossRestartsAndFollowTheirPartition) {
  Rig first;
  EditReservation command = reserve(first, "nightly", "", hours(1), hours(1), {Daily});
  command.partition = "main";
  first.must(command);
  first.pass(hours(3));
  EXPECT_EQ(cluster(first).reservations.at(0).start, *command.start + days(1));
  Rig rig(small_cluster(5), {.disk = first.disk(), .now = *command.start + days(400) + Minutes(5)});
  const ClusterInfo info = cluster(rig);
  EXPECT_EQ(info.reservations.at(0).start, *command.start + days(400));
  EXPECT_EQ(info.nodes[4].reservation, "nightly");
}

TEST(Reservations, CoincideExactlyWhenTwoOccurrencesShareAMoment) {
  std::mt19937 random(5);
  const auto make = [&] {
    engine::Reserved reserved;
    const std::array kinds = {Overlap, Hourly, Daily, Weekday, Weekend, Weekly};
    reserved.record.flags = {kinds.at(random() % kinds.size())};
    reserved.record.start = Time() + Minutes(10) * (random() % 4000);
    reserved.record.duration = Minutes(10) * (1 + random() % (reserved.has(Hourly) ? 3 : 100));
    reserved.record.utc_offset = hours(random() % 12);
    return reserved;
  };
  const auto slots_of = [](const engine::Reserved& reserved) {
    std::vector<bool> slots(10'000);
    for (std::optional<Time> start = reserved.record.start; start && *start < Time() + days(60);
         start = reserved.start_after(*start))
      std::fill_n(slots.begin() + (*start - Time()) / Minutes(10), reserved.record.duration / Minutes(10), true);
    return slots;
  };
  for (int trial = 0; trial < 500; ++trial) {
    const engine::Reserved one = make();
    const engine::Reserved other = make();
    const std::vector<bool> first = slots_of(one);
    const std::vector<bool> second = slots_of(other);
    bool share = false;
    for (std::size_t at = 0; at < first.size(); ++at) share |= first[at] && second[at];
    EXPECT_EQ(engine::coincide(one, other), share) << "trial " << trial;
  }
}

}  // namespace
}  // namespace trestle::test
