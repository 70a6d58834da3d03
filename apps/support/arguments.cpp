// Reads long options.
#include "apps/support/arguments.h"

#include <algorithm>

#include "trestle/detail/concat.h"

namespace trestle::tools {

Result<std::vector<std::string>> read_arguments(std::span<const std::string> words,
                                                std::initializer_list<Option> options) {
  std::vector<std::string> operands;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (!word->starts_with('-')) {
      operands.push_back(*word);
      continue;
    }
    const std::string_view name = std::string_view(*word).substr(0, word->find('='));
    const bool holds_value = name.size() < word->size();
    const Option* option = std::ranges::find(options, name, &Option::name);
    if (option == options.end()) return fail(concat("there is no option ", name, "; --help lists them"));
    if (bool* const* flag = std::get_if<bool*>(&option->target)) {
      if (holds_value) return fail(concat(name, " takes no value"));
      **flag = true;
      continue;
    }
    std::string value;
    if (holds_value) {
      value = word->substr(name.size() + 1);
    } else if (word + 1 != words.end() && !word[1].starts_with("--")) {
      value = *++word;
    }
    if (value.empty()) return fail(concat(name, " needs a value"));
    *std::get<std::string*>(option->target) = std::move(value);
  }
  return operands;
}

}  // namespace trestle::tools
