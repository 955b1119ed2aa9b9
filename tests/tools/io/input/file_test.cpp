#include "io/input/file.hpp"

#include <zlib.h>

#include <catch2/catch.hpp>

#include "io/input/json.hpp"
#include "io/input/suggestion.hpp"
#include "io/input/text.hpp"
#include "tests/support/files.hpp"

namespace hccl_diag {
namespace {

using namespace std::string_literals;

std::filesystem::path write_gzipped(const std::filesystem::path& path, std::string_view content) {
  gzFile file = gzopen(path.c_str(), "wb1");
  gzfwrite(content.data(), 1, content.size(), file);
  gzclose(file);
  return path;
}

}  // namespace

TEST_CASE("a file is read up to its limit and refused above, gzipped or not") {
  const test::TempDir dir;
  const std::string content = std::string(GENERATE(10, 70 * mebibyte), 'a') + "end";
  for (const auto& path : {test::write_file(dir / "plain", content), write_gzipped(dir / "packed", content)}) {
    CHECK((read_bytes(path, content.size()) == content));
    CHECK(read_first_bytes(path, 3) == "aaa");
    CHECK_THROWS_WITH(read_bytes(path, content.size() - 1), Catch::StartsWith(path.string() + ": holds more than"));
  }
}

TEST_CASE("a file that cannot be read is named with the cause") {
  const test::TempDir dir;
  std::filesystem::resize_file(write_gzipped(dir / "cut", "some text to compress"), 20);
  CHECK_THROWS_WITH(read_bytes(dir / "cut", mebibyte), Catch::EndsWith("cut: the gzip data is cut short"));
  CHECK_THROWS_WITH(read_bytes(dir / "no", mebibyte), Catch::EndsWith("no: cannot read: No such file or directory"));
  CHECK_THROWS_WITH(read_bytes("/dev/zero", mebibyte), Catch::Contains("more than 1 MiB"));
}

TEST_CASE("every encoding and line end gives the same text") {
  const std::string bytes = GENERATE("a信\nb"s,
                                     "\xEF\xBB\xBF"
                                     "a信\r\nb"s,
                                     "a\xD0\xC5\rb"s,
                                     "\xFF\xFE"
                                     "a\0\xE1\x4F\n\0b\0"s,
                                     "\xFE\xFF\0a\x4F\xE1\0\n\0b"s,
                                     "\xFF\xFE\0\0"
                                     "a\0\0\0\xE1\x4F\0\0\n\0\0\0b\0\0\0"s);
  CHECK(decode_text(bytes, "f") == "a信\nb");
}

TEST_CASE("a code page is recognised from a few words, wherever they lie in a long file") {
  CHECK(decode_text("5 \xB5s", "f") == "5 µs");
  CHECK(decode_text("# \xD7\xA2\xCA\xCD\n", "f") == "# 注释\n");
  const std::string ascii(100'000, ' ');
  CHECK((decode_text(ascii + "\xD0\xD4\xC4\xDC" + ascii, "f") == ascii + "性能" + ascii));
  CHECK(decode_text("Dur\xE9"
                    "e des \xE9tapes",
                    "f") == "Durée des étapes");
}

TEST_CASE("what cannot be decoded is named with the cause") {
  CHECK_THROWS_WITH(decode_text("\x7f"
                                "ELF\2\1\1\0\0\0\0\0"s,
                                "f"),
                    Catch::StartsWith("f: is not text"));
  CHECK_THROWS_WITH(decode_text("a\0b\0"s, "f"), Catch::Contains("UTF-16 without a byte-order mark"));
  CHECK_THROWS_WITH(decode_text("\xFF\xFEx\0y"s, "f"),
                    "f: starts as UTF-16 text, but is cut short or damaged at byte 4");
  CHECK_THROWS_WITH(decode_text("\xEF\xBB\xBFx\xFFy", "f"),
                    Catch::EndsWith("UTF-8 text, but is cut short or damaged at byte 4"));
}

TEST_CASE("JSON is read as people and Python write it") {
  JsonReader reader;
  const auto root =
      reader.parse("\xEF\xBB\xBF{\"a\": \"12\", // note\r\n \"b\": NaN, /* } */ \"c\": \"//,}\\\"\",}", "f");
  CHECK(json_integer(root, "a") == 12);
  CHECK(!json_real(root, "b"));
  CHECK(json_text(root, "c") == "//,}\"");
  CHECK(simdjson::minify(reader.parse("[-Infinity, Infinity, NaN, 9007199254740993, -2.5e-1, [1,],]", "f")) ==
        "[null,null,null,9007199254740993,-0.25,[1]]");
}

TEST_CASE("bad JSON is named with its cause") {
  JsonReader reader;
  const auto nested = [](std::size_t depth) { return std::string(depth, '[') + "1" + std::string(depth, ']'); };
  CHECK(reader.parse(nested(max_json_depth), "f").is_array());
  CHECK_THROWS_WITH(reader.parse(nested(max_json_depth + 1), "f"), Catch::Contains("limit of 64 levels"));
  CHECK_THROWS_WITH(reader.parse(R"({"a": [1, 2)", "f"), "f: the JSON is cut short");
  const std::string whole = R"({"a": [true, -1.5e3, NaN], /* note */ "b": "\u00e9\n"})";
  for (std::size_t size = 1; size < whole.size(); ++size) {
    CHECK_THROWS_WITH(reader.parse(whole.substr(0, size), "f"), "f: the JSON is cut short");
  }
  CHECK_THROWS_WITH(reader.parse("{\"a\": 1\n\"b\": 2}", "f"),
                    Catch::StartsWith("f: is not valid JSON in line 2: Missing a comma"));
  CHECK_THROWS_WITH(reader.parse("// note\n" + std::string(100'000, '['), "f"), "f: the JSON is nested too deeply");
  CHECK_THROWS_WITH(reader.parse("<html>", "f"), "f: is not JSON");
  CHECK_THROWS_WITH(reader.parse("\n", "f"), "f: is empty");
}

TEST_CASE("a trace larger than a block is read event by event, whatever its strings hold") {
  std::string events;
  for (int n = 0; n < 30'000; ++n) {
    events +=
        (n == 0 ? "{\"n\": " : ",\n {\"n\": ") + std::to_string(n) + R"(, "s": "}, {\"]", "a": [{"x": 1}, {"y": 2}]})";
  }
  const test::TempDir dir;
  std::int64_t count = 0;
  const auto read = [&](const std::string& text) {
    count = 0;
    for_each_trace_event(write_gzipped(dir / "trace", text),
                         [&](auto event) { count += json_integer(event, "n") == count; });
    return count;
  };
  CHECK(read("[" + events + "]") == 30'000);
  CHECK(read(R"({"first": [1], "traceEvents": [)" + events + R"(], "last": [{}, {}]})") == 30'000);
  CHECK(read("[{\"n\": 0, \"name\": \"\x81\x8D\xFF\x90\"}, {\"n\": 1}]") == 2);
  CHECK(read("\xFF\xFE[\0]\0"s) == 0);
  CHECK_THROWS_WITH(read("[" + events.substr(0, events.size() - 9)), Catch::Contains("cut short"));
  CHECK(count == 29'999);
  CHECK_THROWS_WITH(read("{}"), Catch::EndsWith("is not a trace: it has no array of events"));
}

TEST_CASE("a slip gets a suggestion, and another word none") {
  const std::vector<std::string> known{"cycles", "slow", "hang"};
  CHECK(did_you_mean("cyles", known) == "; did you mean \"cycles\"?");
  CHECK(did_you_mean("SOLW", known) == "; did you mean \"slow\"?");
  CHECK(did_you_mean("frob", known).empty());
}

}  // namespace hccl_diag
