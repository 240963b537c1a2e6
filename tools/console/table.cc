#include "tools/console/table.h"

#include <algorithm>

#include "tools/console/console.h"

namespace onnxplan::tools {

Table::Table(std::string title, std::vector<Column> columns)
    : title_(std::move(title)), columns_(std::move(columns)), rows_(1) {
  for (const Column& column : columns_) rows_.front().push_back(column.heading);
}

void Table::add_row(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = escaped(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::render() const {
  std::vector<size_t> widths(columns_.size());
  for (const auto& row : rows_) {
    for (size_t at = 0; at < widths.size(); ++at) widths[at] = std::max(widths[at], row[at].size());
  }
  std::string result = title_ + "\n";
  for (const auto& row : rows_) {
    for (size_t at = 0; at < widths.size(); ++at) {
      result += columns_[at].align == Align::kLeft ? text("  {:<{}}", row[at], widths[at])
                                                   : text("  {:>{}}", row[at], widths[at]);
    }
    result.erase(result.find_last_not_of(' ') + 1);
    result += '\n';
  }
  return result;
}

}  // namespace onnxplan::tools
