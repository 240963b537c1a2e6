#include "runtime/exec/memory_planner.h"

#include <algorithm>
#include <unordered_map>

#include "runtime/exec/arena_layout.h"

namespace onnxplan {
namespace {

// A value's memory: its own, or part of its host's.
struct Storage {
  PreparedValue* value = nullptr;
  bool is_written = false;  // By a call of this segment.
  bool accepts_pitch = true;
  // For one with no host, these cover all its guests too.
  size_t first_call = 0;
  size_t last_call = 0;

  Storage* host = nullptr;  // Never has a host itself.
  int64_t offset = 0;       // In elements from the start of the host.

  Storage& root() { return host != nullptr ? *host : *this; }
  bool is_in_arena() const { return is_written && !value->escapes; }
  bool is_movable() const { return is_in_arena() && host == nullptr; }
};

// Values pass between fused steps without ever being stored.
bool stays_inside(const Call& call, const PreparedValue* value) {
  size_t readers = 0;
  for (const PreparedStep& step : call.steps()) {
    readers += static_cast<size_t>(std::count(step.inputs.begin(), step.inputs.end(), value));
  }
  return readers > 0 && readers == value->readers && !value->escapes;
}

bool may_share(const Call& call, const Overlap& overlap) {
  return call.step().step->hints.sub_tensors || overlap.part->size() == overlap.whole->size();
}

class MemoryPlanner {
 public:
  explicit MemoryPlanner(Segment& segment) : segment_(segment) {
    for (size_t time = 0; time < segment.calls.size(); ++time) note_uses(*segment.calls[time], time);
  }

  // Hosts are settled before their guests: a result before the parts that make it up, and an input before
  // the views of it.
  void share() {
    for (size_t time = segment_.calls.size(); time-- > 0;) move_inputs_into_output(*segment_.calls[time]);
    for (size_t time = 0; time < segment_.calls.size(); ++time) {
      view_outputs_in_input(*segment_.calls[time]);
      overwrite_an_input(*segment_.calls[time], time);
    }
  }

  void place(std::span<Slot> slots, void* const* arena) {
    std::vector<Block> blocks;
    for (const Storage& storage : storages_) {
      if (storage.is_movable())
        blocks.push_back({storage.value->bytes(), storage.first_call, storage.last_call});
    }
    segment_.arena_bytes = lay_out_arena(blocks);

    auto block = blocks.begin();
    for (const Storage& storage : storages_) {
      PreparedValue& value = *storage.value;
      if (storage.is_movable()) {
        value.base = arena;
        value.offset = block++->offset;
      } else {
        value.base = const_cast<void* const*>(fixed_base(value, slots));
      }
    }
    for (const Storage& storage : storages_) {
      if (storage.host == nullptr) continue;
      PreparedValue& value = *storage.value;
      value.base = storage.host->value->base;
      value.offset =
          storage.host->value->offset + static_cast<size_t>(storage.offset) * size_of(value.element);
    }
  }

 private:
  static const void* const* fixed_base(const PreparedValue& value, std::span<Slot> slots) {
    if (value.is_constant()) return &value.source->data;
    return value.known != nullptr ? &value.known : &slots[static_cast<size_t>(value.id)].tensor.data;
  }

  Storage* find(const PreparedValue* value) const {
    const auto found = index_.find(value);
    return found != index_.end() ? found->second : nullptr;
  }

  Storage& touch(const Call& call, PreparedValue* value, size_t time) {
    Storage*& storage = index_[value];
    if (storage == nullptr) storage = &storages_.emplace_back(Storage{.value = value, .first_call = time});
    storage->last_call = time;
    storage->accepts_pitch = storage->accepts_pitch && call.accepts_pitch(*value);
    return *storage;
  }

  void note_uses(const Call& call, size_t time) {
    std::vector<const PreparedValue*> inside;
    for (const PreparedStep& step : call.steps()) {
      for (PreparedValue* input : step.inputs) {
        if (input != nullptr && std::find(inside.begin(), inside.end(), input) == inside.end())
          touch(call, input, time);
      }
      for (PreparedValue* output : step.outputs) {
        if (call.steps().size() > 1 && stays_inside(call, output)) {
          inside.push_back(output);
        } else {
          touch(call, output, time).is_written = output->known == nullptr;
        }
      }
    }
  }

  // `guest` becomes the piece of `host` at `offset`, if it can have the pitch that this gives it.
  static bool lodge(Storage& guest, Storage& host, int64_t offset, bool keeps_pitch) {
    if (!guest.is_movable()) return false;
    const int64_t pitch = keeps_pitch ? host.value->pitch : guest.value->row_length();
    if (pitch != guest.value->row_length() && !guest.accepts_pitch) return false;
    Storage& root = host.root();
    guest.host = &root;
    guest.offset = host.offset + offset;
    guest.value->pitch = pitch;
    root.first_call = std::min(root.first_call, guest.first_call);
    root.last_call = std::max(root.last_call, guest.last_call);
    return true;
  }

  void move_inputs_into_output(const Call& call) {
    for (const Overlap& overlap : call.overlaps()) {
      if (!may_share(call, overlap)) continue;
      Storage& part = *find(overlap.part);
      Storage& whole = *find(overlap.whole);
      if (overlap.whole == call.step().output()) {
        lodge(part, whole, overlap.offset, overlap.every_row);
      } else if (!part.is_movable() && overlap.part->size() == overlap.whole->size()) {
        lodge(whole, part, 0, overlap.every_row);  // A reshape whose result has its place already.
      }
    }
  }

  void view_outputs_in_input(const Call& call) {
    for (const Overlap& overlap : call.overlaps()) {
      if (may_share(call, overlap) && overlap.whole != call.step().output()) {
        lodge(*find(overlap.part), *find(overlap.whole), overlap.offset, overlap.every_row);
      }
    }
  }

  // How many of a call's inputs lie in the memory of `root`.
  size_t readings(const Call& call, const Storage& root) const {
    size_t count = 0;
    for (const PreparedStep& step : call.steps()) {
      for (const PreparedValue* input : step.inputs) {
        Storage* storage = find(input);
        count += storage != nullptr && &storage->root() == &root ? 1 : 0;
      }
    }
    return count;
  }

  void overwrite_an_input(const Call& call, size_t time) {
    const PreparedStep& last = call.steps().back();
    if (!last.step->hints.in_place || !call.overlaps().empty()) return;
    Storage& output = *find(last.output());
    for (const PreparedValue* value : last.inputs) {
      Storage* input = find(value);
      if (input == nullptr) continue;
      const Storage& root = input->root();
      const bool same_form = value->size() == output.value->size() &&
                             value->bytes() == output.value->bytes() && root.value->bytes() == value->bytes();
      const bool dies_here = root.is_in_arena() && root.first_call < time && root.last_call == time;
      if (same_form && dies_here && readings(call, root) == 1 && call.may_overwrite(*value) &&
          lodge(output, *input, 0, false)) {
        return;
      }
    }
  }

  Segment& segment_;
  std::deque<Storage> storages_;
  std::unordered_map<const PreparedValue*, Storage*> index_;
};

}  // namespace

void plan_memory(Segment& segment, std::span<Slot> slots, void* const* arena) {
  MemoryPlanner planner(segment);
  planner.share();
  planner.place(slots, arena);
  std::erase_if(segment.calls, [](const std::unique_ptr<Call>& call) {
    const auto overlaps = call->overlaps();
    return !overlaps.empty() && std::all_of(overlaps.begin(), overlaps.end(),
                                            [](const Overlap& overlap) { return overlap.is_shared(); });
  });
}

}  // namespace onnxplan
