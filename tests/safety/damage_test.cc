// Plans as a bad link or a worn card delivers them.
#include <random>

#include "tests/safety/editor/plan_editor.h"
#include "tests/safety/subject.h"

using namespace onnxplan;
using namespace onnxplan::test;

TEST_CASE("every truncation is refused") {
  const Buffer whole = kept_plan("classifier");
  for (size_t size = 1; size < whole.size(); ++size) {
    const Buffer part = aligned_copy(bytes_of(whole).first(size));
    const Status status = Plan::from_memory(part.data(), size, {.flags = ONNXPLAN_PLAN_SKIP_WEIGHT_CHECKSUM});
    CAPTURE(size);
    REQUIRE(status.code() == ONNXPLAN_INVALID);
    REQUIRE(status.message().find("truncated") != std::string::npos);
  }
}

TEST_CASE("10,000 changed bytes are each refused") {
  const Buffer bytes = kept_plan("classifier");
  std::mt19937 random(1);
  for (int round = 0; round < 10'000; ++round) {
    const size_t at = random() % bytes.size();
    const auto flip = static_cast<std::byte>(1 + random() % 255);
    bytes.data()[at] ^= flip;
    CAPTURE(at);
    REQUIRE(!Plan::from_memory(bytes.data(), bytes.size()));
    bytes.data()[at] ^= flip;
  }
  CHECK(!answer_of(opened(bytes)).empty());
}

TEST_CASE("skipping the weights' checksum skips no other") {
  const Buffer bytes = kept_plan("classifier");
  const size_t weights_start = bytes.size() - PlanEditor::open(bytes_of(bytes)).value().weights.size();
  for (size_t at = 0; at < bytes.size(); ++at) {
    bytes.data()[at] ^= std::byte{4};
    const Status status =
        Plan::from_memory(bytes.data(), bytes.size(), {.flags = ONNXPLAN_PLAN_SKIP_WEIGHT_CHECKSUM});
    CAPTURE(at);
    REQUIRE(bool(status) == (at >= weights_start));
    bytes.data()[at] ^= std::byte{4};
  }
}

TEST_CASE("padding after a plan is ignored") {
  const Buffer bytes = kept_plan("classifier");
  std::vector<std::byte> padded(bytes.data(), bytes.data() + bytes.size());
  padded.resize(padded.size() + 500, std::byte{0xff});
  CHECK((answer_of(opened(aligned_copy(padded))) == answer_of(opened(bytes))));
}
