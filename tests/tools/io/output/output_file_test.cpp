#include "io/output/output_file.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "tests/support/files.hpp"

namespace hccl_diag {
namespace {

std::ptrdiff_t entries_in(const test::TempDir& dir) {
  return std::distance(std::filesystem::recursive_directory_iterator(dir.path()), {});
}

}  // namespace

TEST_CASE("a file replaces the old one only when it is committed") {
  const test::TempDir dir;
  const std::string large(1 << 20, 'x');
  test::write_file(dir / "out", "old");
  OutputFile(dir / "out").write(large);
  CHECK(test::read_file(dir / "out") == "old");

  write_output_file(dir / "out", large);
  CHECK(test::read_file(dir / "out").size() == large.size());
  CHECK(entries_in(dir) == 1);
}

TEST_CASE("a file is written through a symbolic link") {
  const test::TempDir dir;
  std::filesystem::create_symlink(test::write_file(dir / "real", "old"), dir / "link");
  write_output_file(dir / "link", "new");
  CHECK(test::read_file(dir / "real") == "new");
}

TEST_CASE("a destination that cannot be written is named with the cause") {
  const test::TempDir dir;
  CHECK_THROWS_WITH(write_output_file("/dev/full", "x"), "/dev/full: cannot write: No space left on device");
  CHECK_THROWS_WITH(write_output_file(dir.path(), "x"), Catch::Contains("is a directory"));
  CHECK_THROWS_WITH(OutputDirectory(test::write_file(dir / "file", "")), Catch::Contains("is a file"));
}

TEST_CASE("a directory replaces entries of the same name and keeps the others") {
  const test::TempDir dir;
  test::write_file(dir / "out/mine", "mine");
  test::write_file(dir / "out/folder/stale", "stale");
  OutputDirectory out(dir / "out/");
  write_output_file(out / "folder/fresh", "fresh");
  CHECK(!std::filesystem::exists(dir / "out/folder/fresh"));
  out.commit();
  CHECK(test::read_file(dir / "out/mine") == "mine");
  CHECK(test::read_file(dir / "out/folder/fresh") == "fresh");
  CHECK(entries_in(dir) == 4);
}

TEST_CASE("a fatal signal leaves nothing behind") {
  const int number = GENERATE(SIGINT, SIGPIPE, SIGHUP);
  const test::TempDir dir;
  const pid_t child = fork();
  if (child == 0) {
    std::signal(number, SIG_DFL);
    const OutputFile file(dir / "file");
    const OutputDirectory folder(dir / "folder");
    write_output_file(folder / "deep/done", "text");
    std::raise(number);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WTERMSIG(status) == number);
  CHECK(entries_in(dir) == 0);
}

}  // namespace hccl_diag
