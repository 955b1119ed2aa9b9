#include <catch2/catch.hpp>
#include <cmath>

#include "io/output/csv_writer.hpp"
#include "io/output/html_page.hpp"
#include "io/output/json_writer.hpp"
#include "io/output/trace_writer.hpp"

namespace hccl_diag {

TEST_CASE("numbers read as Python prints and rounds them") {
  CHECK(number_text(2) == "2.0");
  CHECK(number_text(-0.0001) == "-0.0001");
  CHECK(number_text(0.1 + 0.2) == "0.30000000000000004");
  CHECK(number_text(0.00001) == "1e-05");
  CHECK(number_text(1750000000001100.0) == "1750000000001100.0");
  CHECK(number_text(1e16) == "1e+16");
  CHECK(round_to(2.675, 2) == 2.67);
  CHECK(round_to(0.125, 2) == 0.12);
  CHECK(round_to(800 / 44.0, 4) == 18.1818);
}

TEST_CASE("JSON gets its commas, and null for what it cannot say") {
  StringSink out;
  JsonWriter json(out);
  json.begin_object().member("a", std::vector{1, 2}).member("b", std::nan("")).member("c", std::optional<int>{});
  json.begin_array("d").value(true).value(std::string("x")).begin_object().end_object().end_array().end_object();
  CHECK(out.take() == R"({"a":[1,2],"b":null,"c":null,"d":[true,"x",{}]})");

  JsonWriter(out, JsonStyle::indented).begin_object().member("a", std::vector{1}).end_object();
  CHECK(out.take() == "{\n  \"a\": [\n    1\n  ]\n}\n");
}

TEST_CASE("any bytes make a valid JSON string, wherever they lie") {
  const std::string before(GENERATE(0, 3, 8, 5000), 'a');
  StringSink out;
  JsonWriter(out).value(before + "\"\\\n\x01通\xff\xed\xa0\x80 and more text\xe9");
  CHECK(out.take() == '"' + before + R"(\"\\\n\u0001通���� and more text�")");
}

TEST_CASE("trace events keep nanoseconds and end with their only ph") {
  StringSink out;
  TraceWriter trace(out);
  trace.thread_name(1, "t", "Plane 0");
  trace.slice({.name = "ph", .process = 1, .thread = 2, .time = 1750000000001100007, .duration = 50},
              [](JsonWriter& args) { args.member("ph", "}"); });
  trace.flow(FlowPoint::finish, 7, {.name = "n", .time = TraceTime::microseconds(0.0005), .category = "c"});
  trace.finish();
  CHECK(out.take() == R"({"traceEvents":[{"name":"thread_name","pid":1,"tid":"t","args":{"name":"Plane 0"},"ph":"M"}
,{"name":"p\u0068","pid":1,"tid":2,"ts":1750000000001100.007,"dur":0.050,"args":{"p\u0068":"}"},"ph":"X"}
,{"name":"n","cat":"c","pid":0,"tid":0,"ts":0.0005,"id":7,"bp":"e","ph":"f"}
]}
)");
}

TEST_CASE("CSV quotes what needs it and never holds a formula") {
  StringSink out;
  CsvWriter(out).row("a,\"b\"", 1, 2.0, std::nan(""), "=1+1", "-2+cmd", " @x", "-1.5", "-", "\xff");
  CHECK(out.take() == "\"a,\"\"b\"\"\",1,2.0,,'=1+1,'-2+cmd,' @x,-1.5,-,�\n");
  CsvWriter(out, {.quote_all = true, .crlf = true}).row("a", 1);
  CHECK(out.take() == "\"a\",\"1\"\r\n");
}

TEST_CASE("users' text stays text in a page") {
  const std::string hostile = "</script><img src=x>";
  Table table({hostile});
  table.add_row({hostile});
  HtmlPage page(hostile, hostile);
  page.section(hostile);
  page.section(hostile);
  page.verdict(Tone::bad, hostile, hostile);
  page.facts({{hostile, hostile}});
  page.table(table, hostile);
  page.json_data("data", '"' + hostile + '"');
  CHECK_THAT(page.html(), !Catch::Contains("<img") && Catch::Contains("<td>&lt;/script&gt;&lt;img src=x&gt;"));
}

}  // namespace hccl_diag
