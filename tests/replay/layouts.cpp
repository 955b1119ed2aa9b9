#include "tests/replay/layouts.hpp"

namespace hccl_diag::replay {
namespace {

using FieldList = std::vector<Field>;

Field id(const char* name, std::size_t offset) { return {name, offset, 8, true}; }
Field u8(const char* name, std::size_t offset) { return {name, offset, 1}; }
Field u16(const char* name, std::size_t offset, std::size_t count = 0) { return {name, offset, 2, false, count}; }
Field u32(const char* name, std::size_t offset, std::size_t count = 0) { return {name, offset, 4, false, count}; }
Field u64(const char* name, std::size_t offset) { return {name, offset, 8}; }

FieldList operator+(FieldList first, const FieldList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// clang-format off
std::vector<Layout> all_layouts() {
  const FieldList op = {u8("dataType", 1), id("algType", 2), u64("count", 10), id("groupName", 18)};
  const FieldList task = {id("itemId", 0), id("cclTag", 8), id("groupName", 16),
                          u32("localRank", 24), u32("remoteRank", 28), u32("rankSize", 32)};
  const FieldList timed_task = task + FieldList{u32("stage", 36), u64("notifyID", 40), u64("timeStamp", 48),
      u64("srcAddr", 64), u64("dstAddr", 72), u64("dataSize", 80), u32("taskId", 88)};
  const FieldList ccu_names = {id("itemId", 8), id("groupName", 16), u32("rankId", 24), u32("ranksize", 28)};
  const FieldList ccu_step = FieldList{u8("version", 0)} + ccu_names + FieldList{u8("workFlowMode", 32),
      u16("streamId", 34), u32("taskId", 36), u8("dieId", 40), u16("instrId", 42), u8("missionId", 44)};
  const FieldList ccu_channels = {u16("channelId", 56, 16), u32("remoteRankId", 88, 16)};

  using enum Envelope;
  return {
      {"node_basic", compact, 10000, 0,
       {id("opName", 0), u32("taskType", 8), id("opType", 12), u32("blockDim", 20), u32("opFlag", 24)}},
      {"op_info", compact, 10000, 10, op},
      {"mc2", additional, 10000, 12,
       {id("groupName", 0), u32("rankSize", 8), u32("rankId", 12), u32("usrRankId", 16), u32("aicpuKfcStreamId", 20),
        u32("commStreamSize", 24), u32("commStreamIds", 28, 8)}},
      {"hccl_info", additional, 5500, 0, task + FieldList{
        u32("workFlowMode", 36), u32("planeID", 40), u32("ctxId", 44), u64("notifyID", 48), u32("stage", 56),
        u32("role", 60), u64("srcAddr", 72), u64("dstAddr", 80), u64("dataSize", 88), u32("opType", 96),
        u32("dataType", 100), u32("linkType", 104), u32("transportType", 108), u32("rdmaType", 112)}},
      {"dpu_track", additional, 5500, 1, timed_task + FieldList{
        u32("aicpu_task_id", 92), u16("streamId", 96), u16("planeID", 98), u16("npuDevId", 100), u16("dpuDevId", 102),
        u8("opType", 104), u8("dataType", 105), u8("linkType", 106), u8("transportType", 107), u8("rdmaType", 108),
        u8("role", 109), u8("workFlowMode", 110)}},
      {"ccu_task", additional, 5500, 14, FieldList{u8("version", 0), u8("workFlowMode", 1)} + ccu_names + FieldList{
        u16("streamId", 32), u32("taskId", 36), u8("dieId", 40), u8("missionId", 41), u16("instrId", 42)}},
      {"ccu_wait", additional, 5500, 15, ccu_step + FieldList{u32("ckeId", 48), u32("mask", 52)} + ccu_channels},
      {"ccu_group", additional, 5500, 16, ccu_step + FieldList{
        u8("reduceOpType", 45), u8("inputDataType", 46), u8("outputDataType", 47), u64("dataSize", 48)} + ccu_channels},
      {"dev_op_info", additional, 6000, 10,
       op + FieldList{u32("ranksize", 26), u16("streamId", 30), u32("taskId", 32)}},
      {"dev_flag", additional, 6000, 12,
       {u16("aicpuStreamId", 0), u16("aicpuTaskId", 2), u16("streamId", 4), u16("taskId", 6), u16("type", 8)}},
      {"dev_tasks", additional, 6000, 13, timed_task + FieldList{
        u16("streamId", 96), u16("planeID", 98), u8("opType", 100), u8("dataType", 101), u8("linkType", 102),
        u8("transportType", 103), u8("rdmaType", 104), u8("role", 105), u8("workFlowMode", 106)}, 116},
  };
}
// clang-format on

}  // namespace

const Layout* layout_of(Envelope envelope, std::uint16_t level, std::uint32_t type) {
  static const auto& layouts = *new std::vector<Layout>(all_layouts());
  for (const Layout& layout : layouts) {
    if (layout.envelope == envelope && layout.level == level && layout.type == type) return &layout;
  }
  return nullptr;
}

}  // namespace hccl_diag::replay
