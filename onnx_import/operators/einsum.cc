#include <algorithm>

#include "onnx_import/einsum_equation.h"
#include "onnx_import/families.h"
#include "runtime/ops/movement/reshape.h"
#include "runtime/ops/movement/slice.h"
#include "runtime/ops/movement/transpose.h"
#include "runtime/ops/products/matmul.h"
#include "runtime/ops/reductions/reduce.h"

namespace onnxplan::importer {
namespace {

using kernels::BinaryFunction;

// A value with a label for each axis.
struct Term {
  Value* value = nullptr;
  std::string labels;

  int64_t axis(char label) const { return static_cast<int64_t>(labels.find(label)); }
  Dim size(char label) const { return value->type.shape ? value->type.dims()[axis(label)] : Dim::unknown(); }
  bool is_broadcast(char label) const { return size(label) == 1; }
};

bool has(std::string_view labels, char label) { return labels.find(label) != std::string_view::npos; }

std::string among(std::string labels, std::string_view others) {
  std::erase_if(labels, [&](char label) { return !has(others, label); });
  return labels;
}

std::string without(std::string labels, std::string_view others) {
  std::erase_if(labels, [&](char label) { return has(others, label); });
  return labels;
}

// Sizes are computed in the graph, where they fold away if they are known.
class Einsum {
 public:
  explicit Einsum(Builder& build) : build_(build) {}

  // Takes diagonals until no label repeats.
  Term without_repeats(Term term) const {
    for (const char label : std::string(term.labels)) {
      while (std::ranges::count(term.labels, label) > 1) term = diagonal(term, label);
    }
    return term;
  }

  Term summed_down_to(const Term& term, std::string_view kept) const {
    std::vector<int64_t> axes;
    for (const char label : without(term.labels, kept)) axes.push_back(term.axis(label));
    if (axes.empty()) return term;
    const ops::Reduce sum{.kind = ops::Reduce::Kind::kSum, .keep_dims = false};
    return {build_.add(sum, {term.value, build_.integers(axes)}), among(term.labels, kept)};
  }

  Term arranged(const Term& term, const std::string& order) const {
    if (order == term.labels) return term;
    std::vector<int64_t> perm;
    // Axes that still share a label keep their order.
    Term unplaced = term;
    for (const char label : order) {
      perm.push_back(unplaced.axis(label));
      unplaced.labels[perm.back()] = ' ';
    }
    return {build_.transpose(term.value, perm), order};
  }

  // The product, summed over every label that is not kept.
  Term product(Term a, Term b, const std::string& kept) const {
    // A matrix product cannot broadcast along its depth, but each side can be summed there by itself.
    std::string needed = kept;
    for (const char label : among(a.labels, b.labels)) {
      if (a.is_broadcast(label) == b.is_broadcast(label)) needed += label;
    }
    a = summed_down_to(a, needed);
    b = summed_down_to(b, needed);

    const std::string shared = among(a.labels, b.labels);
    const std::string batch = among(shared, kept);
    const std::string depth = without(shared, kept);
    const std::string rows = without(a.labels, shared);
    const std::string columns = without(b.labels, shared);
    if (depth.empty()) {
      const std::string all = a.labels + columns;
      return {build_.binary(BinaryFunction::kMul, lined_up(a, all), lined_up(b, all)), all};
    }
    // Sizes that broadcast only in the run would be lost when several axes are flattened into the depth.
    for (const char label : depth.size() > 1 ? depth : "") {
      if (a.size(label) == b.size(label)) continue;
      a = stretched(a, b, label);
      b = stretched(b, a, label);
    }
    Value* matrices = build_.add(ops::MatMul{},
                                 {as_matrices(a, batch, rows, depth), as_matrices(b, batch, depth, columns)});
    if (rows.size() != 1 || columns.size() != 1) {
      std::vector<Value*> sizes{build_.shape_of(matrices, 0, std::ssize(batch))};
      for (const char label : rows) sizes.push_back(size_of(a, label));
      for (const char label : columns) sizes.push_back(size_of(b, label));
      matrices = reshaped(matrices, sizes);
    }
    return {matrices, batch + rows + columns};
  }

 private:
  Value* size_of(const Term& term, char label) const {
    return build_.shape_of(term.value, term.axis(label), term.axis(label) + 1);
  }

  Value* size_of(const Term& term, std::string_view labels) const {
    Value* size = build_.integers({1});
    for (const char label : labels) size = build_.binary(BinaryFunction::kMul, size, size_of(term, label));
    return size;
  }

  Value* reshaped(Value* x, const std::vector<Value*>& sizes) const {
    return build_.add(ops::Reshape{.allow_zero = true}, {x, build_.concat(sizes, 0)});
  }

  // Broadcast along one axis to the other term's size.
  Term stretched(const Term& term, const Term& other, char label) const {
    std::vector<Value*> sizes(term.labels.size(), build_.integers({1}));
    sizes[term.axis(label)] = size_of(other, label);
    return {build_.add(ops::Expand{}, {term.value, build_.concat(sizes, 0)}), term.labels};
  }

  // With the two axes flattened into one, the diagonal is every (n + 1)th element.
  Term diagonal(Term term, char label) const {
    const std::string square = "<>";  // No equation has these labels.
    for (const char mark : square) term.labels[term.labels.find(label)] = mark;
    const std::string rest = without(term.labels, square);
    term = arranged(term, rest + square);
    Value* side = size_of(term, square[0]);
    Value* area = build_.binary(BinaryFunction::kMul, side, side);
    Value* flat = reshaped(term.value, {build_.shape_of(term.value, 0, std::ssize(rest)), area});
    Value* step = build_.binary(BinaryFunction::kAdd, side, build_.integers({1}));
    Value* picked = build_.add(ops::Slice{}, {flat, build_.integers({0}), build_.integers({INT64_MAX}),
                                              build_.integers({-1}), step});
    return {picked, rest + label};
  }

  // With an axis of length 1 for each of `order` that the term lacks.
  Value* lined_up(const Term& term, const std::string& order) const {
    Value* value = arranged(term, among(order, term.labels)).value;
    std::vector<int64_t> lacking;
    for (const char label : without(order, term.labels))
      lacking.push_back(static_cast<int64_t>(order.find(label)));
    return lacking.empty() ? value : build_.unsqueeze(value, lacking);
  }

  // The batch axes stay apart, so that they still broadcast.
  Value* as_matrices(const Term& source, const std::string& batch, const std::string& rows,
                     const std::string& columns) const {
    const Term term = arranged(source, batch + rows + columns);
    if (rows.size() == 1 && columns.size() == 1) return term.value;
    return reshaped(term.value, {build_.shape_of(term.value, 0, std::ssize(batch)), size_of(term, rows),
                                 size_of(term, columns)});
  }

  Builder& build_;
};

Lowered lower_einsum(OnnxNode& node) {
  std::vector<TensorType> types;
  for (size_t index = 0; index < node.inputs().size(); ++index) types.push_back(node.input(index)->type);
  const EinsumEquation equation = parse_einsum(node.required("equation", &OnnxNode::word), types);

  const Einsum einsum(node.build);
  Term total = einsum.without_repeats({node.input(0), equation.operands[0]});
  for (size_t index = 1; index < types.size(); ++index) {
    const std::string kept = equation.result + joined(std::span(equation.operands).subspan(index + 1), "");
    total =
        einsum.product(total, einsum.without_repeats({node.input(index), equation.operands[index]}), kept);
  }
  return {einsum.arranged(einsum.summed_down_to(total, equation.result), equation.result).value};
}

constexpr OnnxOperator kEinsumOperators[] = {
    {"Einsum", 12, lower_einsum, "operands are multiplied from left to right"},
};

}  // namespace

std::span<const OnnxOperator> einsum_operators() { return kEinsumOperators; }

}  // namespace onnxplan::importer
