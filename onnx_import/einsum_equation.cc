#include "onnx_import/einsum_equation.h"

#include <algorithm>

namespace onnxplan::importer {
namespace {

constexpr std::string_view kEllipsis = "...";
constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
// For the axes of an ellipsis, which line up from the right as in broadcasting.
constexpr std::string_view kEllipsisLabels = "0123456789+=";
static_assert(kEllipsisLabels.size() == kMaxRank);

bool has_ellipsis(std::string_view term) { return term.find(kEllipsis) != std::string_view::npos; }

std::string spelled_out(std::string term, size_t ellipsis_rank) {
  const size_t at = term.find(kEllipsis);
  if (at != std::string::npos) term.erase(at, kEllipsis.size());
  require(term.find_first_not_of(kLetters) == std::string::npos, "the term '{}' may hold only letters", term);
  if (at != std::string::npos) term.insert(at, kEllipsisLabels.substr(kMaxRank - ellipsis_rank));
  return term;
}

std::vector<std::string> split_terms(std::string_view list) {
  std::vector<std::string> terms(1);
  for (const char letter : list) {
    if (letter == ',') {
      terms.emplace_back();
    } else {
      terms.back() += letter;
    }
  }
  return terms;
}

// Without an arrow, the result is the ellipsis and then the letters that appear once, in order.
std::string implied_result(std::string_view operands) {
  std::string result(kEllipsis);
  for (const char letter : kLetters) {
    if (std::ranges::count(operands, letter) == 1) result += letter;
  }
  return result;
}

}  // namespace

EinsumEquation parse_einsum(std::string spelling, std::span<const TensorType> operands) {
  std::erase(spelling, ' ');
  const size_t arrow = spelling.find("->");
  EinsumEquation equation{split_terms(std::string_view(spelling).substr(0, arrow))};
  require(equation.operands.size() == operands.size(), "the equation '{}' has {} terms for {} inputs",
          spelling, equation.operands.size(), operands.size());

  size_t widest_ellipsis = 0;
  for (size_t index = 0; index < operands.size(); ++index) {
    std::string& term = equation.operands[index];
    const TensorType& type = operands[index];
    const size_t letters = spelled_out(term, 0).size();
    const size_t ellipsis_rank = has_ellipsis(term) ? type.rank() - std::min(letters, type.rank()) : 0;
    require(!type.shape || type.rank() == letters + ellipsis_rank, "the term '{}' does not fit input {}, {}",
            term, index, type);
    term = spelled_out(term, ellipsis_rank);
    widest_ellipsis = std::max(widest_ellipsis, ellipsis_rank);
  }

  equation.result = spelled_out(
      arrow == std::string::npos ? implied_result(spelling) : spelling.substr(arrow + 2), widest_ellipsis);
  const std::string labels = joined(equation.operands, "");
  for (const char label : equation.result) {
    require(labels.find(label) != std::string::npos, "the result's label '{}' is on no input", label);
    require(std::ranges::count(equation.result, label) == 1, "the result repeats the label '{}'", label);
  }
  return equation;
}

}  // namespace onnxplan::importer
