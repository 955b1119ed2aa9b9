"""What HCCL's host side sends to msprof, with its faults corrected, as a sequential model of a scenario."""

from dataclasses import dataclass, field

ONES_32, ONES_64 = 2**32 - 1, 2**64 - 1

# In the order of HCCL's op index: the HcclCMDType, the tag and the API name.
OPS = [(2, "ALLREDUCE", "hcom_allReduce_"), (1, "BROADCAST", "hcom_broadcast_"), (6, "ALLGATHER", "hcom_allGather_"),
       (7, "REDUCESCATTER", "hcom_reduceScatter_"), (4, "SEND", "hcom_send_"), (5, "RECV", "hcom_receive_"),
       (103, "BARRIER", "hccl_barrier_"), (10, "ALLTOALL", "hcom_alltoall_"), (3, "REDUCE", "hcom_reduce_"),
       (11, "GATHER", "hcom_gather_"), (12, "SCATTER", "hcom_scatter_"), (8, "ALLTOALLV", "hcom_alltoallv_"),
       (9, "ALLTOALLVC", "hcom_alltoallvc_"), (20, "HALFALLTOALLV", "hccl_halfAlltoallv_"),
       (13, "BATCHSENDRECV", "hcom_batchSendRecv_"), (15, "BATCHGET", "hccl_batchGet_"),
       (14, "BATCHPUT", "hccl_batchPut_"), (16, "ALLGATHERV", "hcom_allGatherv_"),
       (17, "REDUCESCATTERV", "hcom_reduceScatterv_")]

# Each task type's string, and whether its record has the memory fields (M) or the notify id alone (N).
TASKS = {"SDMA": ("Memcpy", "M"), "RDMA": ("RDMASend", "M"), "REDUCE_INLINE": ("Reduce_Inline", "M"),
         "REDUCE_TBE": ("Reduce_TBE", "M"), "NOTIFY_RECORD": ("Notify_Record", "N"),
         "NOTIFY_WAIT": ("Notify_Wait", "N"), "SEND_NOTIFY": ("Send_Notify", ""), "SEND_PAYLOAD": ("Send_Payload", ""),
         "WRITE_WITH_NOTIFY": ("Write_With_Notify", ""), "WRITE_REDUCE_WITH_NOTIFY": ("Reuce_With_Notify", ""),
         "CCU": ("Ccu", ""), "AICPU_KERNEL": ("AicpuKernel", ""), "AICPU_REDUCE": ("Aicpu_Reduce", ""),
         "AIV": ("AivKernel", ""), "UB_INLINE_WRITE": ("Ub_Inline_Write", ""),
         "UB_REDUCE_INLINE": ("Ub_Reduce_Inline", ""), "UB": ("Ub_Write_Or_Read", ""), "DPU_KERNEL": ("DpuKernel", ""),
         "DPU_THREAD_FENCE": ("Dpu_ThreadFence", ""), "DPU_CHANNEL_FENCE": ("Dpu_ChannelFence", "N"),
         "DPU_INLINE_WRITE": ("Dpu_Notify_Record", "M"), "DPU_NOTIFY_WAIT": ("Dpu_Notify_Wait", "N"),
         "DPU_WRITE_WITH_NOTIFY": ("Dpu_Write_With_Notify", "M")}
DPU_TASKS = list(TASKS)[19:]


class Op:
    def __init__(self, step):
        self.index = next((index for index, op in enumerate(OPS) if op[0] == step["opType"]), 23)
        self.tag = ONES_64 if self.index == 23 else "OpType::" + OPS[self.index][1]
        self.api = "hcom_invalid_" if self.index == 23 else OPS[self.index][2]
        self.api += "AicpuKernel" if step["engine"] in (2, 3) else ""
        self.data_type = step["dataType"] if step["dataType"] < 18 and step["dataType"] != 13 else 19
        self.count = step["dataCount"]
        self.cached, self.host_api = step["opMode"] % 256 in (0, 2), step["opMode"] % 256 in (1, 2)


@dataclass
class Comm:
    made: dict
    op: Op | None = None
    pending: list = field(default_factory=list)
    kernel_task: int = ONES_32
    reset_due: bool = True


class HostModel:
    """`run` takes a step that names a live communicator, and returns its code and the main fields of its records."""

    def __init__(self):
        self.comms, self.switches, self.dpu_tasks, self.chip, self.now = {}, set(), {}, "950", 0
        self.caches = {name: [] for name in ("compact", "api", "acl", "task", "mc2")}

    def run(self, step):
        self.now, self.thread, self.sent = self.now + 1000, step["tid"], []
        return getattr(self, "on_" + step["do"])(step, self.comms.get(step.get("comm"))) or 0, self.sent

    def emit(self, kind, switch, cache, cached, **fields):
        record = {"rec": kind, "threadId": self.thread, "aging": 0 if kind.startswith("ccu") else 1, **fields}
        if switch in self.switches:
            self.sent.append(record)
        if cached:
            self.caches[cache].append(record)

    def on_comm(self, step, _):
        self.comms[step["comm"]] = Comm(step)

    def on_destroy(self, step, comm):
        self.drain(self.comms.pop(step["comm"]), cached=False)

    def on_soc(self, step, _):
        self.chip = step["type"]

    def on_start(self, step, _):
        api, spans, details = (step["mask"] & bit for bit in (0x1, 0x800, 0x2))
        if details and "details" not in self.switches:
            for comm in self.comms.values():
                comm.reset_due = True
        self.switches |= {name for name, on in [("api", api), ("spans", spans or details), ("details", details)] if on}
        for cache, on, aging in [("compact", api or (spans and not details), 0), ("mc2", api, 1), ("acl", api, 0),
                                 ("api", details, 0), ("task", details, 1)]:
            self.sent += [{**record, "aging": aging and record["aging"]} for record in self.caches[cache] if on]

    def on_stop(self, *_):
        self.switches = set()

    def on_reg(self, step, comm):
        if not comm.made["v2"]:
            return 0 if self.chip == "910B" else 5
        if step["reduceOp"] not in (0, 1, 2, 3, 255):
            return 4
        if "details" in self.switches and comm.reset_due:
            comm.pending, comm.reset_due = [], False
        comm.op = Op(step)

    def on_task(self, step, comm):
        comm.pending.append((step, comm.op, comm.kernel_task))

    def on_dpu_task(self, step, comm):
        stream = comm.made["dpu_stream"]
        self.dpu_tasks[stream] = self.dpu_tasks.get(stream, 0) + 1
        self.on_task({**step, "stream": stream, "task": self.dpu_tasks[stream]}, comm)

    def on_aicpu_kernel(self, step, comm):
        if not comm.made["v2"] or comm.op is None:
            return 0
        self.node(step["name"], step["begin"], comm.op.cached)
        if step["rt_fail"]:
            return 15
        self.on_task({**step, "type": "AICPU_KERNEL", "end": self.now}, comm)
        comm.kernel_task = step["task"]

    def on_aiv_kernel(self, step, comm):
        if not comm.made["v2"] or step["rt_fail"]:
            return 15 if comm.made["v2"] else 5
        self.on_task({**step, "type": "AIV", "end": self.now, "master": True}, comm)

    def on_report_op(self, step, comm):
        if not comm.made["v2"]:
            return 0 if self.chip == "910B" else 5
        if (op := comm.op) is None:
            return 0
        self.drain(comm, op.cached)
        self.emit("op_info", "api", "compact", op.cached, timeStamp=self.now,
                  data={"dataType": op.data_type, "count": op.count, "groupName": step["comm"]})
        if op.host_api:
            self.emit("acl_api", "api", "acl", op.cached and "api" in self.switches, type=0x70000 + op.index,
                      beginTime=step["begin"], endTime=self.now, itemId=op.api)
            self.node(op.api, step["begin"], op.cached)

    def on_mc2(self, step, comm):
        for first in range(0, len(step["streams"]), 8):
            self.emit("mc2", "api", "mc2", "api" not in self.switches, timeStamp=self.now,
                      data={"groupName": step["comm"], "usrRankId": step["parent_rank"],
                            "aicpuKfcStreamId": step["kfc_stream"], "commStreamIds": step["streams"][first:first + 8]})

    def node(self, name, begin, cached):
        self.emit("node_api", "api", "api", cached, beginTime=begin, endTime=self.now, itemId=name)
        self.emit("node_basic", "details", "compact", cached, timeStamp=self.now, data={"opName": name})

    def drain(self, comm, cached):
        for task, _, _ in comm.pending:
            if task["type"] != "AICPU_KERNEL":
                self.emit("task_api", "spans", "api", cached, type=0x10001 if task["master"] else 0x10002,
                          beginTime=task["begin"], endTime=task["end"], itemId=TASKS[task["type"]][0])
        for task, op, kernel_task in comm.pending:
            if op is not None:
                self.details(comm.made, task, op, kernel_task, cached)
        comm.pending = []

    def details(self, made, task, op, kernel_task, cached):
        for entry in task.get("ccu", []):
            if entry["kind"] < 3:
                self.emit(["ccu_task", "ccu_wait", "ccu_group"][entry["kind"]], "details", "task", cached,
                          timeStamp=self.now, data={"itemId": entry["name"], "streamId": task["stream"] % 65536,
                                                    "taskId": task["task"], "instrId": entry["instr"]})
        name, fill = TASKS[task["type"]]
        memory, local = fill == "M", "remote" not in task
        data = {"itemId": name, "cclTag": op.tag, "groupName": made["comm"], "localRank": made["rank"],
                "remoteRank": task.get("remote", made["rank"]), "notifyID": task["notify"] if fill else 0,
                "srcAddr": task["src"] if memory else ONES_32, "dstAddr": task["dst"] if memory else ONES_32,
                "dataSize": task["size"] if memory else 0, "opType": op.index, "dataType": op.data_type}
        if task["type"] in DPU_TASKS:
            data |= {"timeStamp": task["begin"], "taskId": task["task"], "aicpu_task_id": kernel_task,
                     "streamId": task["stream"] % 65536, "npuDevId": made["device"], "linkType": task["link"]}
        else:
            data |= {"linkType": task["link"] if memory else 0 if local else ONES_32,
                     "transportType": 2 if local else 3}
        self.emit("dpu_track" if task["type"] in DPU_TASKS else "hccl_info", "details", "task", cached,
                  timeStamp=task["end"], data=data)
