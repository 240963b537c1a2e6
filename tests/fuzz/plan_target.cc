// The loader, and runs of whatever it accepts. An input is a plan whose checksums need not hold.
#include <cstring>

#include "runtime/api/plan_handle.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/plan_mutations.h"
#include "tests/fuzz/target.h"

using namespace onnxplan;

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const Buffer bytes = test::aligned_copy(std::as_bytes(std::span(data, size)));
  test::repair_checksums(bytes);
  std::optional<onnxplan_plan> handle;  // It reads the ports, the labels and the recipe.
  const bool opens = fuzz::succeeds([&] {
    handle.emplace(Plan::from_memory(test::bytes_of(bytes), {.limits = fuzz::kSmallLimits}),
                   fuzz::kSmallLimits);
  });
  if (!opens) return 0;
  // Readers ignore this word, so it can hold the seed.
  PlanHeader header;
  std::memcpy(&header, data, sizeof header);
  fuzz::exercise(handle->plan->program(), header.reserved[0]);
  return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  fuzz::Dice dice(seed);
  const Buffer original = test::aligned_copy(std::as_bytes(std::span(data, size)));
  // Unpacking a table that the loader refuses could take far too much memory.
  test::repair_checksums(original);
  const auto loads = [&] { Plan::from_memory(test::bytes_of(original), {.limits = fuzz::kSmallLimits}); };
  std::optional<test::PlanEditor> plan;
  if (!dice.one_in(12) && fuzz::succeeds(loads)) plan = test::PlanEditor::open(test::bytes_of(original));
  if (!plan) return LLVMFuzzerMutate(data, size, max_size);
  do {
    fuzz::mutate(*plan, dice);
  } while (dice.one_in(3));
  const Buffer mutated = plan->save();
  if (mutated.size() > max_size) return size;
  std::memcpy(data, mutated.data(), mutated.size());
  return mutated.size();
}
