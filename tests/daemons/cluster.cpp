// Sets up a cluster's folder, and runs shell scripts in it.
#include "tests/daemons/cluster.h"

#include <fcntl.h>
#include <grp.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "apps/wire/system.h"

namespace trestle::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* conf = R"(SlurmctldHost=localhost
StateSaveLocation=state
SlurmdParameters=config_overrides
KillWait=1
DefMemPerCPU=10
NodeName=n1 NodeHostname=localhost CPUs=4 RealMemory=1000 Gres=gpu:2
PartitionName=main Nodes=ALL Default=YES
)";

}  // namespace

void ClusterTest::SetUp() {
  std::string pattern = fs::temp_directory_path() / "trestle-test-XXXXXX";
  ASSERT_NE(::mkdtemp(pattern.data()), nullptr);
  folder_ = pattern;
  owner_ = ::getuid() == 0 ? nobody : ::getuid();
  ::umask(022);
  fs::permissions(folder_, fs::perms(0755));
  // Copied, because the build may lie where only root can reach it.
  for (const char* part : {"bin", "libexec"}) {
    fs::copy(fs::path(TRESTLE_BUILD_DIR) / part, fs::path(folder_) / part,
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  std::ofstream(folder_ + "/slurm.conf") << conf;
  must(concat("chown -R ", owner_, " ."), ::getuid());
}

void ClusterTest::TearDown() {
  run("trestle down --kill-jobs");
  fs::remove_all(folder_);
}

Outcome ClusterTest::run(const std::string& script, std::optional<Uid> user) const {
  const std::string path = concat("PATH=", folder_, "/bin:", folder_, "/libexec/trestle/slurm:/usr/bin:/bin");
  const std::string home = "HOME=" + folder_;
  const std::string named_conf = concat("SLURM_CONF=", folder_, "/slurm.conf");
  const std::array<const char*, 4> environment{path.c_str(), home.c_str(), names_conf_ ? named_conf.c_str() : nullptr};
  // A file and not a pipe, which a daemon could hold open.
  const wire::Descriptor output(::memfd_create("output", MFD_CLOEXEC));
  const pid_t child = ::fork();
  if (child == 0) {
    const Uid uid = user.value_or(owner_);
    if (uid != ::getuid() && (::setgroups(0, nullptr) != 0 || ::setgid(uid) != 0 || ::setuid(uid) != 0)) ::_exit(126);
    if (::chdir(folder_.c_str()) != 0) ::_exit(126);
    ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
    ::dup2(output.get(), STDOUT_FILENO);
    ::dup2(output.get(), STDERR_FILENO);
    ::execle("/usr/bin/timeout", "timeout", "50", "bash", "-ec", script.c_str(), nullptr, environment.data());
    ::_exit(127);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          wire::read_file(concat("/proc/self/fd/", output.get()))->value()};
}

std::string ClusterTest::must(const std::string& script, std::optional<Uid> user) const {
  const Outcome outcome = run(script, user);
  if (outcome.status == 0) return outcome.output;
  throw std::runtime_error(concat("`", script, "` exited with ", outcome.status, ": ", outcome.output));
}

void ClusterTest::await(const std::string& condition) const {
  must(concat("until ", condition, "; do sleep 0.02; done"));
}

std::string ClusterTest::end_of(int job) const {
  await(concat("squeue -h -t all -j ", job, " -o %t | grep -qvxE 'PD|R|CG'"));
  return must(concat("scontrol show job ", job, " | grep -oP '(JobState| ExitCode)=\\K\\S+' | xargs echo -n"));
}

void ClusterTest::crash(const std::string& pid_file) const {
  // Where nothing reaps orphans, as in some containers, it stays a zombie.
  must(concat("pid=$(cat ", pid_file,
              "); kill -KILL $pid; while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.02; done"));
}

}  // namespace trestle::test
