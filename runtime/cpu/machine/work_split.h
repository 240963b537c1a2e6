#pragma once

// Cuts a step's work into tasks. Costs count the multiply-adds of a product that would take as long.

#include <algorithm>
#include <cstddef>

#include "kernels/matrix.h"
#include "runtime/base/scratch.h"
#include "runtime/cpu/machine/thread_pool.h"
#include "runtime/exec/region.h"

namespace onnxplan::cpu {

// The cost of reading and writing one element.
inline constexpr double kElementCost = 8;

// One for a small step, which would take longer to hand out than to do. Otherwise a few for each thread.
size_t task_count(const ThreadPool& pool, double cost);

// One of `parts` nearly equal parts of [0, count). Each starts at a multiple of `step`.
Range part_of(size_t count, size_t step, size_t part, size_t parts);

// Calls work(range, worker) for ranges that cover [0, count).
void for_each_range(ThreadPool& pool, size_t count, double cost, const auto& work) {
  const size_t parts = std::min(task_count(pool, cost), count);
  pool.parallel_for(parts, [&](size_t part, size_t worker) { work(part_of(count, 1, part, parts), worker); });
}

// Calls work(piece) for nearly equal pieces of a range, none longer than `longest`.
void for_each_piece(Range range, size_t longest, const auto& work) {
  const size_t length = divide_up(range.count, divide_up(range.count, longest));
  for (size_t first = range.first; first < range.end(); first += length) {
    work(Range{first, std::min(length, range.end() - first)});
  }
}

// Calls work(image, part) for each image that a range meets, where an image has `length` positions.
void for_each_image(Range range, size_t length, const auto& work) {
  for (size_t at = range.first, count = 0; at < range.end(); at += count) {
    count = std::min(length - at % length, range.end() - at);
    work(at / length, Range{at % length, count});
  }
}

// Scratch memory for each worker, in cache lines of its own.
template <class T>
class PerWorker {
 public:
  PerWorker(Scratch& scratch, const ThreadPool& pool, size_t count)
      : pitch_(align_up(count, kAlignment / sizeof(T))),
        data_(scratch.take<T>(pitch_ * pool.size()).data()) {}

  T* operator[](size_t worker) const { return data_ + worker * pitch_; }

 private:
  size_t pitch_;
  T* data_;
};

// A part of one of several matrices.
struct Block {
  size_t matrix = 0;
  Range rows;
  Range columns;

  kernels::Extent extent() const { return {rows.count, columns.count}; }
};

// Matrices of one extent, each cut into as many parts. Blocks are numbered across, then down.
struct Grid {
  size_t matrices = 1;
  kernels::Extent extent;
  kernels::Extent step{1, 1};
  kernels::Extent parts{1, 1};

  size_t size() const { return matrices * parts.rows * parts.columns; }
  Block block(size_t index) const;
};

// Blocks for a product's outputs, one a task. A cut between rows makes each task read all the weights. A cut
// between columns moves the inputs and outputs between cores, since other steps are cut by rows. The cut that
// moves less is taken.
Grid product_grid(const ThreadPool& pool, size_t matrices, kernels::Extent extent, size_t depth,
                  size_t row_step, size_t tile_columns);

// Blocks of whole steps of rows, one a task.
Grid row_grid(const ThreadPool& pool, kernels::Extent extent, size_t row_step, double cost);

// Blocks of about the size of the first-level cache. `whole` keeps each row, or each column, in one block.
enum class Whole : uint8_t { kNeither, kRows, kColumns };
Grid element_grid(size_t matrices, kernels::Extent extent, Whole whole = Whole::kNeither);

// The blocks of a step, what they cost together, and the memory that a worker needs for any one.
struct Tasks {
  Grid grid;
  double cost = 0;
  size_t worker_bytes = 0;
};

// Calls work(block, memory) for each block. Those of one matrix were cut to be a task each.
void run_tasks(ThreadPool& pool, Scratch& scratch, const Tasks& tasks, const auto& work) {
  const PerWorker<std::byte> memory(scratch, pool, tasks.worker_bytes);
  const size_t blocks = tasks.grid.size();
  const size_t parts = tasks.grid.matrices == 1 ? blocks : std::min(blocks, task_count(pool, tasks.cost));
  pool.parallel_for(parts, [&](size_t part, size_t worker) {
    const Range range = part_of(blocks, 1, part, parts);
    for (size_t index = range.first; index < range.end(); ++index)
      work(tasks.grid.block(index), memory[worker]);
  });
}

// Calls work(block) for all of an element grid.
void for_each_block(ThreadPool& pool, const Grid& grid, double element_cost, const auto& work) {
  const auto elements = static_cast<double>(grid.matrices * grid.extent.rows * grid.extent.columns);
  for_each_range(pool, grid.size(), elements * element_cost, [&](Range blocks, size_t /*worker*/) {
    for (size_t index = blocks.first; index < blocks.end(); ++index) work(grid.block(index));
  });
}

}  // namespace onnxplan::cpu
