"""Writes a generated job in each of the forms that Ascend's profilers leave.

The job is 20 AllReduce ops of 40 MB. A transfer takes 2 ms, but 6 ms in op 7. Rank 5 comes last and waits for nobody;
any other rank r waits 500 + 10r us.
"""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field

GROUP_NAME, GROUP_ID = "group_name_0", "5862276093215481612"
EPOCH_US = 1_750_000_000_000_000
STEP_HEADINGS = ("Computing,Communication(Not Overlapped),Overlapped,Communication,Free,Stage,Bubble,"
                 "Communication(Not Overlapped and Exclude Receive),Preparing")


@dataclass
class Job:
    ranks: int = 8
    ops: int = 20
    late_ranks: tuple = (5,)
    transport: str = "HCCS"
    slow_senders: dict = field(default_factory=dict)  # Rank: how many times longer its link to the next rank takes.
    name_format: str = "hcom_allReduce__612_{}_1"


@dataclass
class Op:
    name: str
    start_us: int
    wait_us: int
    transit_us: int
    elapse_us: int


def ops_of(job, rank):
    slowest = max(job.slow_senders.values(), default=1)
    for index in range(job.ops):
        wait = 0 if rank in job.late_ranks else 500 + 10 * rank if job.late_ranks else (rank * 7 + index * 3) % 11
        usual = 6000 if index == 7 else 2000
        yield Op(job.name_format.format(index), EPOCH_US + index * 10_000 * slowest + 1000 - wait, wait,
                 usual * job.slow_senders.get(rank, 1), wait + usual * slowest)


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def write_tables(path, **tables):
    """Each table is a list of rows, and each row a dictionary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database, database:
        for name, rows in tables.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(rows[0])})")
            database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(rows[0]))})",
                                 [list(row.values()) for row in rows])


def stored_op(job, op):
    """msprof's figures leave out transfers over UB."""
    transit, wait = (0 if job.transport == "UB" else op.transit_us / 1000), op.wait_us / 1000
    ratio = round(wait / (wait + transit), 4) if wait else 0
    unused = {"Transit Size(MB)": 0, "Transit Time(ms)": 0, "Bandwidth(GB/s)": 0, "Large Packet Ratio": 0,
              "Size Distribution": {}}
    traffic = dict.fromkeys(("RDMA", "HCCS", "PCIE", "SDMA"), unused)
    if transit:
        moved = unused | {"Transit Size(MB)": 40.0, "Transit Time(ms)": transit,
                          "Bandwidth(GB/s)": round(40 / transit, 4)}
        traffic[job.transport] = moved | {"Large Packet Ratio": 1.0, "Size Distribution": {"40.0": [1, transit]}}
        traffic["SDMA"] = moved if job.transport == "HCCS" else unused
    times = {"Start Timestamp(us)": float(op.start_us), "Elapse Time(ms)": op.elapse_us / 1000,
             "Transit Time(ms)": transit,
             "Wait Time(ms)": wait, "Synchronization Time(ms)": wait,
             "Idle Time(ms)": op.elapse_us / 1000 - wait - transit,
             "Wait Time Ratio": ratio, "Synchronization Time Ratio": ratio}
    return {"Communication Time Info": times, "Communication Bandwidth Info": traffic}


def stored_links(job, rank, ops):
    def link(transport, megabytes, ms):
        return {"Transport Type": transport, "Transit Size(MB)": megabytes, "Transit Time(ms)": ms,
                "Bandwidth(GB/s)": round(megabytes / ms, 4)}

    links = {f"{rank}-{rank}": link("LOCAL", 4.0 * len(ops), 0.02 * len(ops))}
    if job.transport != "UB":
        transit = sum(op.transit_us for op in ops) / 1000
        links[f"{rank}-{(rank + 1) % job.ranks}"] = link(job.transport, 40.0 * len(ops), transit)
    return links


def tasks_of(job, rank, op):
    """Name, start, duration, peer, bytes, transport and link."""
    peer, ready = (rank + 1) % job.ranks, op.start_us + op.wait_us
    yield "Notify_Wait", op.start_us, op.wait_us, peer, 0, "LOCAL", "INVALID_TYPE"
    yield "Memcpy", ready, op.transit_us, peer, 40_000_000, "UB" if job.transport == "UB" else "SDMA", job.transport
    yield "Memcpy", op.start_us + op.elapse_us - 20, 20, 0xFFFFFFFF, 4_000_000, "SDMA", "ON_CHIP"


def timeline(job, rank, with_tasks=True):
    def slice_of(name, pid, tid, start, duration, **args):
        return {"name": name, "pid": pid, "tid": tid, "ts": f"{start}.000", "dur": duration, "args": args, "ph": "X"}

    for op in ops_of(job, rank):
        yield slice_of(op.name, 1, 0, op.start_us, op.elapse_us, data_type="FP32", count=10_000_000, alg_type="RING")
        yield slice_of("MatMul", 2, 0, op.start_us - 100, 100)
        for kind in "Communication", "Communication(Not Overlapped)":
            yield slice_of(kind, 3, 1, op.start_us, op.elapse_us)
        yield slice_of("Computing", 3, 0, op.start_us - 100, 100)
        for name, start, duration, peer, size, transport, link in tasks_of(job, rank, op) if with_tasks else ():
            args = {"src rank": rank, "dst rank": peer, "size(Byte)": size, "transport type": transport,
                    "link type": link}
            yield slice_of(name, 1, 1, start, duration, **args)
    for pid, name in enumerate(("Communication", "Ascend Hardware", "Overlap Analysis"), 1):
        yield {"name": "process_name", "pid": pid, "tid": 0, "args": {"name": name}, "ph": "M"}
    for tid, name in enumerate((f"Group {GROUP_NAME} Communication", "Plane 0")):
        yield {"name": "thread_name", "pid": 1, "tid": tid, "args": {"name": name}, "ph": "M"}


def write_profiler_db(path, job, rank):
    ops = list(ops_of(job, rank))
    strings = [GROUP_NAME, "Notify_Wait", "Memcpy"] + [op.name for op in ops]
    kinds = ["LOCAL", "SDMA", "UB", "INVALID_TYPE", "ON_CHIP", "HCCS"]
    tasks = [(index, *task) for index, op in enumerate(ops) for task in tasks_of(job, rank, op)]
    write_tables(
        path,
        STRING_IDS=[{"id": index, "value": text} for index, text in enumerate(strings)],
        RANK_DEVICE_MAP=[{"rankId": rank, "deviceId": rank % 4}],
        HOST_INFO=[{"hostUid": str(rank // 4), "hostName": f"node{rank // 4}"}],
        ENUM_HCCL_DATA_TYPE=[{"id": 4, "name": "FP32"}],
        **dict.fromkeys(("ENUM_HCCL_LINK_TYPE", "ENUM_HCCL_TRANSPORT_TYPE"),
                        [{"id": index, "name": name} for index, name in enumerate(kinds)]),
        COMMUNICATION_OP=[{"opName": strings.index(op.name), "startNs": op.start_us * 1000, "groupName": 0,
                           "opId": index,
                           "endNs": (op.start_us + op.elapse_us) * 1000, "dataType": 4, "count": 10_000_000}
                          for index, op in enumerate(ops)],
        COMMUNICATION_TASK_INFO=[{"globalTaskId": index, "opId": op, "taskType": strings.index(name), "planeId": 0,
                                  "srcRank": rank, "dstRank": peer, "size": size, "linkType": kinds.index(link),
                                  "transportType": kinds.index(transport)}
                                 for index, (op, name, _, _, peer, size, transport, link) in enumerate(tasks)],
        TASK=[{"globalTaskId": index, "startNs": start * 1000, "endNs": (start + duration) * 1000}
              for index, (_, _, start, duration, *_) in enumerate(tasks)])


def write_analysis_db(path, job, rank, per_op):
    ops = list(ops_of(job, rank))
    filing = {"group_name": GROUP_ID} | ({} if per_op else {"step": "step1", "type": "collective"})
    times, bandwidths = [], []
    for op in ops:
        stored = stored_op(job, op)
        columns = "start_timestamp", "elapse_time", "transit_time", "wait_time", "synchronization_time", "idle_time"
        times.append({"hccl_op_name": op.name} | filing | dict(zip(columns,
                                                                   stored["Communication Time Info"].values())))
        for transport, traffic in stored["Communication Bandwidth Info"].items():
            columns = "transit_size", "transit_time", "bandwidth", "large_packet_ratio"
            sizes = traffic["Size Distribution"] or {"0": [0, 0]}
            bandwidths += [{"hccl_op_name": op.name, "transport_type": transport} | filing
                           | dict(zip(columns, traffic.values()))
                           | {"package_size": float(size), "count": count, "total_duration": ms}
                           for size, (count, ms) in sizes.items() if traffic["Transit Size(MB)"]]
    keyed = {op.name: [op] for op in ops} if per_op else {"allreduce-total": ops}
    matrix = [{"hccl_op_name": name} | filing | dict(zip(("src_rank", "dst_rank"), pair.split("-")))
              | dict(zip(("transport_type", "transit_size", "transit_time", "bandwidth"), link.values()))
              for name, some in keyed.items() for pair, link in stored_links(job, rank, some).items()]
    write_tables(path, CommAnalyzerTime=times, CommAnalyzerBandwidth=bandwidths, CommAnalyzerMatrix=matrix)


def write_rank(root, form, job, rank):
    ops = list(ops_of(job, rank))
    stored = {f"{op.name}@{GROUP_ID}": stored_op(job, op) for op in ops}
    if form.startswith("msprof"):
        folder = root / f"PROF_{rank:06}_20250615150640000_{4000 + rank}ABCDEFGH"
        write_json(folder / f"device_{rank % 4}" / f"info.json.{rank % 4}",
                   {"rank_id": rank, "devices": str(rank % 4), "hostname": f"node{rank // 4}",
                    "hostUid": str(rank // 4)})
    else:
        folder = root / f"rank{rank}_ascend_pt"
        write_json(folder / f"profiler_info_{rank}.json", {})
    output = folder / "ASCEND_PROFILER_OUTPUT"

    if form == "text":
        links = {f"allreduce-total@{GROUP_ID}": stored_links(job, rank, ops)}
        for name, content in ("communication", stored), ("communication_matrix", links):
            write_json(output / f"{name}.json", {"step1": {"p2p": {}, "collective": content}})
        (output / "step_trace_time.csv").write_text(f"Step,{STEP_HEADINGS}\n1,{100.5 + rank},20,0,20,5,125,0,20,0\n")
    if form in ("level0", "timeline"):
        write_json(output / "trace_view.json", list(timeline(job, rank, with_tasks=form == "timeline")))
    if form == "database":
        write_analysis_db(output / "analysis.db", job, rank, per_op=False)
        write_profiler_db(output / f"ascend_pytorch_profiler_{rank}.db", job, rank)
    if form == "msprof-text":
        write_json(folder / "analyze" / "communication.json", stored | {"Total HCCL Operators": stored_op(job, ops[0])})
        write_json(folder / "analyze" / "communication_matrix.json",
                   {f"{op.name}@{GROUP_ID}": stored_links(job, rank, [op]) for op in ops})
        write_json(folder / "mindstudio_profiler_output" / "msprof_20250615150700.json", list(timeline(job, rank)))
    if form == "msprof-database":
        write_analysis_db(folder / "analyze" / "communication_analyzer.db", job, rank, per_op=True)
        write_profiler_db(folder / "msprof_20250615150700.db", job, rank)


def write_job(root, form="text", **settings):
    """`form` is text, level0, timeline, database, msprof-text or msprof-database. Returns `root`."""
    job = Job(**settings)
    for rank in range(job.ranks):
        write_rank(root, form, job, rank)
    return root
