// Builds messages in code that must stay free of iostreams and formatting libraries.
#pragma once

#include <string>
#include <type_traits>

namespace trestle {

/// Joins strings, and integers in decimal.
template <class... Pieces>
std::string concat(const Pieces&... pieces) {
  std::string text;
  const auto append = [&text]<class Piece>(const Piece& piece) {
    if constexpr (std::is_integral_v<Piece>) {
      text += std::to_string(piece);
    } else {
      text += piece;
    }
  };
  (append(pieces), ...);
  return text;
}

}  // namespace trestle
