// trestle-manual: the build runs it to write the manual pages, the completion script and docs/compatibility.md.
#include <filesystem>
#include <fstream>

#include "apps/manual/manual.h"
#include "apps/wire/system.h"

namespace trestle::manual {
namespace {

namespace fs = std::filesystem;

Result<> write_file(const fs::path& path, std::string_view text) {
  std::error_code ignored;  // The write then fails.
  fs::create_directories(fs::absolute(path).parent_path(), ignored);
  std::ofstream file(path, std::ios::binary);
  file << text << std::flush;
  return file ? Result<>() : wire::fail_with_errno("cannot write ", path.string());
}

// `man` and bash look in the share/ beside each folder of PATH. So the bare names' pages are found when the bare names
// are, and never replace those of a Slurm on the same host.
Result<> write_share(const fs::path& root) {
  const fs::path share = root / "share";
  const fs::path slurm_share = root / "libexec/trestle/share";
  const std::string completion = completion_script();
  TRESTLE_TRY(write_file(share / "bash-completion/completions/trestle", completion));
  for (const commands::Program* program : commands::programs()) {
    const std::string page = command_page(*program);
    TRESTLE_TRY(write_file(share / concat("man/man1/trestle-", program->name, ".1"), page));
    TRESTLE_TRY(write_file(slurm_share / concat("man/man1/", program->name, ".1"), page));
    TRESTLE_TRY(write_file(slurm_share / "bash-completion/completions" / program->name, completion));
  }
  return write_file(share / "man/man1/trestle.1", trestle_page());
}

Result<> check_compatibility(const std::string& path) {
  const auto text = wire::read_file(path);
  TRESTLE_TRY(text);
  if (*text == compatibility_page()) return {};
  return fail(concat(path, " is out of step with the tables: run `cmake --build build --target compatibility`"));
}

Result<> run(const std::vector<std::string>& words) {
  const std::string_view action = words.size() == 2 ? words[0] : std::string_view();
  if (action == "share") return write_share(words[1]);
  if (action == "compatibility") return write_file(words[1], compatibility_page());
  if (action == "check") return check_compatibility(words[1]);
  return fail("usage: trestle-manual share FOLDER | compatibility FILE | check FILE");
}

}  // namespace
}  // namespace trestle::manual

int main(int argc, char** argv) { return trestle::wire::exit_status_of(trestle::manual::run({argv + 1, argv + argc})); }
