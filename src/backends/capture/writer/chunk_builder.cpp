#include "backends/capture/writer/chunk_builder.hpp"

#include <bit>

#include "backends/capture/format/chunk.hpp"

namespace hccl_diag::capture {

void ChunkBuilder::select(const CommInfo& comm) {
  const CommId id = comm.is_process ? no_comm : comm.id;
  if (selected_ == id) return;
  selected_ = id;
  if (id != no_comm && takes_copy(comm_copies_[id])) define_comm(definitions_, comm);
  events_.append(SelectComm{id});
}

std::string_view ChunkBuilder::close(const ProcessInfo& process, std::uint64_t segment, const Anchor& now) {
  if (takes_copy(process_copies_)) define_process(definitions_, process, segment);
  frame_chunk({.anchor = now, .definitions = definitions_, .events = events_.bytes()}, framed_);
  definitions_.clear();
  events_.clear();
  selected_ = no_comm;
  ++chunk_number_;
  return framed_;
}

void ChunkBuilder::forget_definitions() {
  process_copies_ = {};
  comm_copies_.clear();
  name_copies_.clear();
  call_site_copies_.clear();
  stack_copies_.clear();
}

bool ChunkBuilder::takes_copy(Copies& copies) const {
  if (copies.last_chunk == chunk_number_) return false;
  copies = {chunk_number_, copies.chunks + 1};
  return std::has_single_bit(copies.chunks);
}

void ChunkBuilder::need_name(NameId name) {
  if (takes_copy(name_copies_[name])) define_name(definitions_, name, dictionaries_.name(name));
}

void ChunkBuilder::need_call_site(std::uint64_t address) {
  if (address != 0 && takes_copy(call_site_copies_[address])) {
    define_call_site(definitions_, address, dictionaries_.call_site(address));
  }
}

void ChunkBuilder::need_stack(StackId stack) {
  while (stack != StackId::none) {
    const StackFrame* const frame = dictionaries_.stack(stack);
    if (frame == nullptr) return;
    if (takes_copy(stack_copies_[stack])) define_stack(definitions_, stack, *frame);
    stack = frame->callers;
  }
}

}  // namespace hccl_diag::capture
