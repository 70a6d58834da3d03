// Trackable resources (TRES): everything that a job holds and a limit can count.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trestle/config.h"
#include "trestle/quantities.h"

namespace trestle::engine {

using TresId = std::uint32_t;

inline constexpr TresId cpu_tres = 0;
inline constexpr TresId memory_tres = 1;
inline constexpr TresId node_tres = 2;
inline constexpr TresId billing_tres = 3;
inline constexpr TresId first_named_tres = 4;

// An amount of each TRES. It is only as long as its last amount needs, so most jobs pay for four.
class Amounts {
 public:
  std::int64_t operator[](TresId tres) const { return tres < size() ? values_[tres] : 0; }
  TresId size() const { return static_cast<TresId>(values_.size()); }

  std::int64_t& at(TresId tres) {
    if (tres >= size()) values_.resize(tres + 1);
    return values_[tres];
  }

  void add(const Amounts& other, std::int64_t times = 1) {
    if (size() < other.size()) values_.resize(other.size());
    std::int64_t* own = values_.data();
    for (const std::int64_t amount : other.values_) *own++ += amount * times;
  }

  void raise_to(const Amounts& other) {
    for (TresId tres = 0; tres < other.size(); ++tres) at(tres) = std::max((*this)[tres], other[tres]);
  }

  void lower_to(const Amounts& other) {
    for (TresId tres = 0; tres < size(); ++tres) values_[tres] = std::min(values_[tres], other[tres]);
  }

  bool operator==(const Amounts& other) const {
    for (TresId tres = 0; tres < std::max(size(), other.size()); ++tres) {
      if ((*this)[tres] != other[tres]) return false;
    }
    return true;
  }

 private:
  absl::InlinedVector<std::int64_t, 6> values_ = absl::InlinedVector<std::int64_t, 6>(first_named_tres);
};

// The cluster's TRES: the four above, every GRES with and without its type, and the licences.
class TresCatalog {
 public:
  explicit TresCatalog(const Config& config);

  static std::string gres_name(std::string_view name, std::string_view type);
  static std::string license_name(std::string_view name);

  TresId size() const { return static_cast<TresId>(names_.size()); }
  const std::vector<std::string>& names() const { return names_; }
  const std::vector<std::int64_t>& license_counts() const { return license_counts_; }  // In the order of their names.
  std::optional<TresId> find(std::string_view name) const;

  // Without the zeros.
  std::vector<TresAmount> describe(const Amounts& amounts) const;

 private:
  std::vector<std::string> names_;
  std::vector<std::int64_t> license_counts_;
};

}  // namespace trestle::engine
