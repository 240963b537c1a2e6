#pragma once

#include <string>
#include <vector>

namespace onnxplan::tools {

// Text in aligned columns, indented under a title.
class Table {
 public:
  enum class Align { kLeft, kRight };
  struct Column {
    std::string heading;
    Align align = Align::kLeft;
  };

  Table(std::string title, std::vector<Column> columns);

  // One cell a column. Cells may hold any bytes.
  void add_row(std::vector<std::string> cells);
  std::string render() const;

 private:
  std::string title_;
  std::vector<Column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace onnxplan::tools
