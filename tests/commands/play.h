// Runs a whole command against a controller that gives one prepared answer.
#pragma once

#include <gtest/gtest.h>

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "apps/commands/parsers.h"
#include "apps/commands/programs/program.h"
#include "trestle/text.h"

namespace trestle::commands {

using Variables = std::vector<std::string_view>;

struct Transcript {
  std::string output;
  std::string errors;
  int status = 0;
  std::vector<Command> asked;
};

/// Unless `reply` describes a cluster, the cluster is called `lab`.
inline Transcript play(std::string_view line, const Reply& reply = Done{}, const Variables& variables = {}) {
  const std::vector<std::string> words = split_words(line).value();
  Transcript transcript;
  const auto answer = [&](const Command& command) -> Reply {
    if (std::holds_alternative<ClusterQuery>(command) && !std::holds_alternative<ClusterInfo>(reply)) {
      return ClusterInfo{.name = "lab"};
    }
    transcript.asked.push_back(command);
    return reply;
  };
  Output output;
  Output errors;
  const Program* program = find_program(words.front());
  transcript.status = raw(run(*program, Words(words).subspan(1), {variables, output, errors, answer}));
  transcript.output = output.text();
  transcript.errors = errors.text();
  return transcript;
}

struct Printout {
  std::string_view line;
  std::string_view output;  ///< A first line end is dropped, so that a table may start at the margin.
};

/// Each command succeeds with exactly its output, and says nothing else.
inline void expect_printouts(const Reply& reply, std::initializer_list<Printout> printouts) {
  for (const auto& [line, output] : printouts) {
    const Transcript transcript = play(line, reply);
    EXPECT_EQ(transcript.output, std::string(output.substr(output.starts_with('\n') ? 1 : 0))) << line;
    EXPECT_EQ(transcript.errors, "") << line;
    EXPECT_EQ(transcript.status, 0) << line;
  }
}

struct Refusal {
  std::string_view line;
  std::string_view opening;  ///< Of standard error.
  int status = 1;
};

/// Each command fails with its message, and sends the controller nothing.
inline void expect_refusals(std::initializer_list<Refusal> refusals) {
  for (const auto& [line, opening, status] : refusals) {
    const Transcript transcript = play(line);
    EXPECT_TRUE(transcript.errors.starts_with(opening)) << line << " said " << transcript.errors;
    EXPECT_EQ(transcript.status, status) << line;
    EXPECT_TRUE(transcript.output.empty() && transcript.asked.empty()) << line;
  }
}

/// Throws, and so fails the test, unless `line` asks for a `Change`.
template <class Change>
Change parsed(std::string_view line) {
  return std::get<Change>(parse_change(split_words(line).value()).value());
}

template <class Change>
struct Meaning {
  std::string_view line;
  bool (*holds)(const Change&);
};

template <class Change>
void expect_meanings(std::initializer_list<Meaning<Change>> meanings) {
  for (const auto& [line, holds] : meanings) {
    const Result<Command> command = parse_change(split_words(line).value());
    ASSERT_TRUE(command) << line << ": " << command.error().detail;
    EXPECT_TRUE(holds(std::get<Change>(*command))) << line;
  }
}

inline std::string ids(const std::vector<JobRef>& jobs) {
  std::string text;
  for (const JobRef& job : jobs) text.append(text.empty() ? "" : " ").append(job.to_string());
  return text;
}

}  // namespace trestle::commands
