#include "support/sqlite/database.hpp"

#include <catch2/catch.hpp>
#include <map>

#include "support/sqlite/inserter.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag::sqlite {
namespace {

std::map<std::string, std::size_t> hashes_of_files(const std::filesystem::path& directory) {
  std::map<std::string, std::size_t> hashes;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    hashes[entry.path().filename()] = std::hash<std::string>()(test::read_file(entry.path()));
  }
  return hashes;
}

std::int64_t single_integer(const Database& database, std::string_view sql) {
  Statement row = database.prepare(sql);
  REQUIRE(row.step());
  return row.integer(0);
}

}  // namespace

TEST_CASE("rows arrive in order, whatever their names and text hold") {
  const test::TempDir dir;
  const auto path = dir / "a?b #1 %41 通.db";
  Database out = Database::open_for_bulk_writing(path);
  Inserter rows = create_table(out, "t\"; --", {{"n", "INTEGER"}, {"a \"b\"", "TEXT"}, {"x", "REAL"}});
  for (int n = 0; n < 1000; ++n) rows.add({n, std::string(n % 50, '\''), n % 2 ? std::optional(0.5) : std::nullopt});
  rows.flush();
  out.close();
  REQUIRE(std::filesystem::exists(path));

  const Database in = Database::open_read_only(path);
  CHECK(in.has_table("T\"; --"));
  CHECK(in.has_column("t\"; --", "A \"b\""));
  int n = 0;
  for (Statement row = in.prepare("SELECT * FROM " + quote_name("t\"; --")); row.step(); ++n) {
    REQUIRE(row.integer(0) == n);
    REQUIRE(row.type(1) == Type::text);
    REQUIRE(row.text(1) == std::string(n % 50, '\''));
    REQUIRE(row.is_null(2) == (n % 2 == 0));
  }
  CHECK(n == 1000);
}

TEST_CASE("names and text are stored as UTF-8, wherever a stray byte lies") {
  Database database = Database::open_in_memory();
  Inserter rows = create_table(database, "t", {{"a\xFF", "TEXT"}});
  for (std::size_t before = 0; before < 20; ++before) rows.add({std::string(before, 'x') + "\xFF通 and more"});
  rows.flush();

  CHECK(database.columns("t") == std::vector<std::string>{"a\uFFFD"});
  std::size_t before = 0;
  for (Statement row = database.prepare("SELECT * FROM t"); row.step(); ++before) {
    CHECK(row.text(0) == std::string(before, 'x') + "\uFFFD通 and more");
  }
  CHECK(before == 20);
}

TEST_CASE("reading sees a write-ahead log and changes no file") {
  const test::TempDir live;
  Database writer = Database::open_for_writing(live / "db");
  writer.execute("PRAGMA journal_mode=WAL; CREATE TABLE t(n); INSERT INTO t VALUES (7)");
  CHECK(single_integer(Database::open_read_only(live / "db"), "SELECT n FROM t") == 7);

  using Names = std::vector<std::string>;
  const Names copied = GENERATE(Names{"db", "db-wal", "db-shm"}, Names{"db", "db-wal"}, Names{"db"});
  if (copied.size() == 1) writer.close();
  const test::TempDir copy;
  for (const std::string& name : copied) std::filesystem::copy(live / name, copy / name);
  const auto before = hashes_of_files(copy.path());
  CHECK(single_integer(Database::open_read_only(copy / "db"), "SELECT n FROM t") == 7);
  CHECK(hashes_of_files(copy.path()) == before);
}

TEST_CASE("a database is read from its bytes") {
  const test::TempDir dir;
  Database::open_for_writing(dir / "db").execute("PRAGMA journal_mode=WAL; CREATE TABLE t AS SELECT 7 AS n");
  CHECK(single_integer(Database::open_image(test::read_file(dir / "db"), dir / "db.gz"), "SELECT n FROM t") == 7);
  CHECK_THROWS_WITH(Database::open_image(std::string(200, 'x'), "x.gz"), "x.gz: file is not a database");
}

TEST_CASE("a file that ends inside its last page is refused") {
  const test::TempDir dir;
  Database::open_for_writing(dir / "db").execute("CREATE TABLE t AS SELECT 7 AS n");
  std::filesystem::resize_file(dir / "db", std::filesystem::file_size(dir / "db") - 1);
  CHECK_THROWS_WITH(Database::open_read_only(dir / "db"), Catch::EndsWith("db: is cut short"));
}

TEST_CASE("a foreign or missing file is named with its cause") {
  const test::TempDir dir;
  CHECK_THROWS_WITH(Database::open_read_only(test::write_file(dir / "text.db", std::string(200, 'x'))),
                    Catch::EndsWith("text.db: file is not a database"));
  CHECK_THROWS_WITH(Database::open_read_only(dir / "no.db"),
                    Catch::EndsWith("no.db: cannot open: No such file or directory"));
}

}  // namespace hccl_diag::sqlite
