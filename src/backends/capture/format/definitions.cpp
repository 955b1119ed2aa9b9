#include "backends/capture/format/definitions.hpp"

#include <algorithm>
#include <utility>

#include "backends/capture/format/varint.hpp"

namespace hccl_diag::capture {
namespace {

enum class DefinitionKind : std::uint8_t { process = 1, comm = 2, name = 3, call_site = 4, stack = 8 };

class FieldWriter {
 public:
  explicit FieldWriter(std::string& out) : out_(out) {}

  void operator()(const auto&... fields) { (put(fields), ...); }

 private:
  void put(std::uint64_t number) {
    char digits[max_varint_size];
    out_.append(digits, put_varint(digits, number));
  }
  void put(NameId id) { put(static_cast<std::uint32_t>(id)); }
  void put(CommRole role) { put(static_cast<std::uint8_t>(role)); }
  void put(StackId id) { put(static_cast<std::uint32_t>(id)); }
  void put(std::string_view text) {
    put(text.size());
    out_.append(text);
  }
  void put(const std::vector<Rank>& ranks) {
    put(ranks.size());
    Rank before = 0;
    for (const Rank rank : ranks) put(zigzag_delta(std::exchange(before, rank), rank));
  }

  std::string& out_;
};

class FieldReader {
 public:
  explicit FieldReader(std::string_view body) : bytes_(body) {}

  void operator()(auto&... fields) { (get(fields), ...); }

 private:
  template <class Number>
  void get(Number& number) {
    number = static_cast<Number>(bytes_.varint());
  }
  void get(std::string& text) { text = bytes_.bytes(bytes_.varint()); }
  void get(std::vector<Rank>& ranks) {
    const std::uint64_t count = bytes_.varint();
    ranks.resize(std::min<std::uint64_t>(count, bytes_.size()));
    Rank before = 0;
    for (Rank& rank : ranks) rank = before = apply_zigzag_delta(before, bytes_.varint());
  }

  ByteReader bytes_;
};

void process_fields(auto&& visit, auto& p, auto& segment) {
  visit(segment, p.id, p.pid, p.host, p.program, p.rank, p.world_size, p.run, p.attempt, p.recording, p.start.ticks,
        p.start.wall_ns, p.start.steady_ns);
}

void comm_fields(auto&& visit, auto& c) {
  visit(c.id, c.name, c.rank, c.size, c.global_rank, c.device, c.members, c.created, c.observed, c.profiled, c.role,
        c.identity, c.parent_identity, c.parent_ranks);
}

void call_site_fields(auto&& visit, auto& address, auto& site) {
  visit(address, site.module, site.build_id, site.offset);
}

void stack_fields(auto&& visit, auto& id, auto& frame) {
  visit(id, frame.callers, frame.function, frame.file, frame.line);
}

void append_definition(std::string& section, DefinitionKind kind, auto write_fields) {
  std::string body;
  write_fields(FieldWriter(body));
  section.push_back(static_cast<char>(kind));
  FieldWriter{section}(std::string_view(body));
}

}  // namespace

void define_process(std::string& section, const ProcessInfo& process, std::uint64_t segment) {
  append_definition(section, DefinitionKind::process, [&](FieldWriter out) { process_fields(out, process, segment); });
}

void define_comm(std::string& section, const CommInfo& comm) {
  append_definition(section, DefinitionKind::comm, [&](FieldWriter out) { comm_fields(out, comm); });
}

void define_name(std::string& section, NameId id, std::string_view name) {
  append_definition(section, DefinitionKind::name, [&](FieldWriter out) { out(id, name); });
}

void define_call_site(std::string& section, std::uint64_t address, const CallSite& site) {
  append_definition(section, DefinitionKind::call_site, [&](FieldWriter out) { call_site_fields(out, address, site); });
}

void define_stack(std::string& section, StackId id, const StackFrame& frame) {
  append_definition(section, DefinitionKind::stack, [&](FieldWriter out) { stack_fields(out, id, frame); });
}

void Definitions::read(std::string_view section) {
  for (ByteReader bytes(section); !bytes.empty();) {
    const auto kind = static_cast<DefinitionKind>(bytes.byte());
    FieldReader in(bytes.bytes(bytes.varint()));
    if (kind == DefinitionKind::process) {
      process_fields(in, process.emplace(), segment);
    } else if (kind == DefinitionKind::comm) {
      CommInfo comm;
      comm_fields(in, comm);
      if (comm.members.size() != comm.size) comm.members.clear();
      if (comm.parent_ranks.size() != comm.size) comm.parent_ranks.clear();
      if (comm.rank < comm.size) comms.try_emplace(comm.id, std::move(comm));
    } else if (kind == DefinitionKind::name) {
      NameId id{};
      in(id);
      in(names[id]);
    } else if (kind == DefinitionKind::call_site) {
      std::uint64_t address = 0;
      CallSite site;
      call_site_fields(in, address, site);
      call_sites.insert_or_assign(address, std::move(site));
    } else if (kind == DefinitionKind::stack) {
      StackId id{};
      StackFrame frame;
      stack_fields(in, id, frame);
      if (frame.callers < id) stacks.try_emplace(id, std::move(frame));
    }
  }
}

std::string_view Definitions::name(NameId id) const {
  const auto found = names.find(id);
  return found == names.end() ? std::string_view() : found->second;
}

}  // namespace hccl_diag::capture
