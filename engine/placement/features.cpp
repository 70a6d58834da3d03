// The grammar, in which `&` and `|` apply from left to right, as they do in Slurm:
//
//   list = term { ("&" | "," | "|") term }
//   term = ( name | "(" list ")" | "[" list "]" ) [ "*" count ]
#include "engine/placement/features.h"

#include <fmt/core.h>

#include "trestle/job.h"
#include "trestle/text.h"

namespace trestle::engine {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view delimiters = "&,|()[]* \t";

bool is_plain(const FeatureOptions& options) { return options.size() == 1 && options.front().counts.empty(); }

tl::unexpected<Error> too_many(std::size_t most, std::string_view what) {
  return fail(ErrorCode::InvalidFeature, fmt::format("an expression may have at most {} {}", most, what));
}

Result<FeatureOptions> within_bounds(FeatureOptions options) {
  std::size_t sets = options.size();
  for (const FeatureOption& option : options) {
    if (option.counts.size() > max_feature_counts) return too_many(max_feature_counts, "counts");
    sets += option.counts.size();
  }
  if (sets > max_feature_sets) return too_many(max_feature_sets, "alternatives and counts");
  return options;
}

Result<FeatureOptions> both(const FeatureOptions& left, const FeatureOptions& right) {
  if (left.size() * right.size() > max_feature_sets) return too_many(max_feature_sets, "alternatives and counts");
  FeatureOptions options;
  for (const FeatureOption& first : left) {
    for (const FeatureOption& second : right) {
      FeatureOption& option = options.emplace_back(first);
      option.nodes.keep(second.nodes);
      option.counts.insert(option.counts.end(), second.counts.begin(), second.counts.end());
    }
  }
  return within_bounds(std::move(options));
}

// Unless they must `match`, some of a job's nodes may meet one side and some the other.
Result<FeatureOptions> either(FeatureOptions left, const FeatureOptions& right, bool match) {
  if (!match && is_plain(left) && is_plain(right)) {
    left.front().nodes.add(right.front().nodes);
    return left;
  }
  left.insert(left.end(), right.begin(), right.end());
  return within_bounds(std::move(left));
}

class Parser {
 public:
  Parser(std::string_view text, const Cluster& cluster, const NodeMask& all)
      : text_(text), cluster_(cluster), all_(all) {}

  Result<FeatureOptions> run() {
    if (text_.size() > max_feature_expression_bytes) return too_many(max_feature_expression_bytes, "bytes");
    auto options = list(0, false);
    if (options && !take_end()) return expected("& or |");
    return options;
  }

 private:
  Result<FeatureOptions> list(std::size_t depth, bool is_bracketed) {
    if (depth > max_feature_nesting) return too_many(max_feature_nesting, "levels of parentheses and brackets");
    auto options = term(depth);
    while (options) {
      const bool is_or = take('|');
      if (!is_or && !take('&') && !take(',')) break;
      const auto next = term(depth);
      TRESTLE_TRY(next);
      options = is_or ? either(std::move(*options), *next, is_bracketed) : both(*options, *next);
    }
    return options;
  }

  Result<FeatureOptions> term(std::size_t depth) {
    auto options = take('(') ? group(depth, ')') : take('[') ? group(depth, ']') : feature();
    if (!options || !take('*')) return options;
    if (!is_plain(*options)) return refuse("a count cannot follow another count, or alternatives in brackets");
    const std::string_view digits = word();
    const auto count = parse_integer(digits);
    if (!count || *count < 1 || *count > max_request_count) {
      at_ -= digits.size();
      return expected(fmt::format("a count from 1 to {}", max_request_count));
    }
    return FeatureOptions{{all_, {{std::move(options->front().nodes), static_cast<std::uint32_t>(*count)}}}};
  }

  Result<FeatureOptions> group(std::size_t depth, char closer) {
    auto options = list(depth + 1, closer == ']');
    if (options && !take(closer)) return expected(fmt::format("&, | or {}", closer));
    return options;
  }

  Result<FeatureOptions> feature() {
    const std::string_view name = word();
    if (name.empty()) return expected("a feature");
    const std::span<const NodeId> nodes = cluster_.nodes_with(name);
    if (nodes.empty()) return fail(ErrorCode::InvalidFeature, fmt::format("no node has the feature {:.80}", name));
    FeatureOptions options{{NodeMask(cluster_.node_count())}};
    for (const NodeId node : nodes) options.front().nodes.insert(raw(node));
    return options;
  }

  bool take_end() {
    at_ = std::min(text_.find_first_not_of(blanks, at_), text_.size());
    return at_ == text_.size();
  }

  bool take(char sign) {
    if (take_end() || text_[at_] != sign) return false;
    ++at_;
    return true;
  }

  std::string_view word() {
    if (take_end()) return {};
    const std::string_view word = text_.substr(at_, text_.find_first_of(delimiters, at_) - at_);
    at_ += word.size();
    return word;
  }

  tl::unexpected<Error> expected(std::string_view what) const { return refuse(fmt::format("expected {}", what)); }

  tl::unexpected<Error> refuse(std::string_view cause) const {
    return fail(ErrorCode::InvalidFeature, fmt::format("{}, at character {} of '{:.80}'", cause, at_ + 1, text_));
  }

  std::string_view text_;
  const Cluster& cluster_;
  const NodeMask& all_;
  std::size_t at_ = 0;
};

}  // namespace

Result<FeatureOptions> read_features(std::span<const std::string_view> expressions, const Cluster& cluster) {
  NodeMask all(cluster.node_count());
  for (std::uint32_t node = 0; node < cluster.node_count(); ++node) all.insert(node);
  Result<FeatureOptions> options = FeatureOptions{{all}};
  for (const std::string_view expression : expressions) {
    if (trim(expression).empty()) continue;
    const auto next = Parser(expression, cluster, all).run();
    TRESTLE_TRY(next);
    options = both(*options, *next);
    TRESTLE_TRY(options);
  }
  return options;
}

}  // namespace trestle::engine
