// Every key that the configuration files may hold, by what Trestle does with it.
#pragma once

#include <string>
#include <vector>

namespace trestle {

/// The keys of one kind of line.
struct KnownSettings {
  struct Refused {
    std::vector<std::string> names;
    std::vector<std::string> harmless_values;  ///< Those that switch the restriction off, and so are taken.
  };

  std::string place;
  std::vector<std::string> read;
  std::vector<Refused> refused;
  std::vector<std::string> unused;
};

std::vector<KnownSettings> known_settings();

}  // namespace trestle
