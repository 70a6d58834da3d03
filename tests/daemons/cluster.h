// A throwaway cluster of the real programs, driven through a shell as its user would.
#pragma once

#include <gmock/gmock.h>

#include <optional>
#include <string>

#include "trestle/units.h"

namespace trestle::test {

struct Outcome {
  int status = 0;
  std::string output;  ///< Standard output and standard error together.
};

/// Stands in for the user when the tests run as root, so that they show that a cluster needs no privilege.
inline constexpr Uid nobody = 65'534;

class ClusterTest : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  /// Runs `script` in bash, in the cluster's folder, as `owner_` unless a user is given.
  Outcome run(const std::string& script, std::optional<Uid> user = {}) const;

  /// The output of a script that must succeed.
  std::string must(const std::string& script, std::optional<Uid> user = {}) const;

  /// Repeats a shell condition until it holds, and fails the test if it never does.
  void await(const std::string& condition) const;

  /// Waits for the job to end, and gives its state and exit code, as in `FAILED 3:0`.
  std::string end_of(int job) const;

  /// Kills the process of a pid file, and waits until it is gone.
  void crash(const std::string& pid_file) const;

  std::string folder_;  ///< The user's home, with slurm.conf: one node `n1` of four CPUs and two GPUs.
  Uid owner_ = 0;
  bool names_conf_ = true;  ///< Whether SLURM_CONF is set.
};

}  // namespace trestle::test
