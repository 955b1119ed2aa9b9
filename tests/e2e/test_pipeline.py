"""`hccl-diag pipeline` and the Python package, as their users meet them."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "pipeline" / "double_buffer.py"
PACKAGE = Path("lib/hccl-diag/python")
FILES = {"trace.json", "timeline.csv", "pipeline.png", "pipeline.html", "Pipe_statistic.csv",
         "Instruction_statistic.csv", "critical_path.csv", "stalls.csv", "instruction_cycle_consumption.html"}
LOAD = 'Tensor("UB").load(Tensor("GM", "FP16", [1024], format="ND"))'


def in_chip(body, arguments='"Ascend910B1"'):
    """The body starts on line 3."""
    block = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return f"from mskpp import *\nwith Chip({arguments}) as chip:\n{block}\n"


@pytest.fixture
def model(hccl_diag, tmp_path):
    def run(source, *options, **more):
        (tmp_path / "k.py").write_text(source)
        return hccl_diag("pipeline", "k.py", "-o", "out", *options, cwd=tmp_path, **more)

    return run


@pytest.fixture
def python(build_dir, tmp_path):
    """Runs a program on the package alone, without the command."""

    def run(source):
        command = [sys.executable, "-B", "-c", source.replace("mskpp ", "hccl_diag.pipeline ")]
        environment = {**os.environ, "PYTHONPATH": str(build_dir.resolve() / PACKAGE)}
        return subprocess.run(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True, check=True)

    return run


def test_the_manuals_example_runs_once_its_chip_is_named(model, shared_dir, tmp_path):
    manual = (shared_dir / "requirements" / "set-flag.txt").read_text()
    example = manual[manual.index("from mskpp"):manual.index("Parent topic")]
    assert 'unknown chip "Ascendxxyy"' in model(example, status=2).stderr
    assert "910B1's, not Ascend910B4's" in model(example.replace("Ascendxxyy", "Ascend910B4")).stdout
    assert {path.name for path in (tmp_path / "out").iterdir()} == FILES


def test_all_files_are_written_unasked_and_an_installed_mskpp_is_left_alone(model, tmp_path):
    (tmp_path / "mskpp.py").write_text("raise SystemExit('the other mskpp was imported')")
    model(in_chip(LOAD), env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert {path.name for path in (tmp_path / "out").iterdir()} == FILES
    assert {path.name for path in tmp_path.iterdir()} == {"k.py", "mskpp.py", "out"}
    assert (tmp_path / "out" / "pipeline.png").read_bytes().startswith(b"\x89PNG")


def test_a_moved_copy_finds_its_own_package(build_dir, tmp_path):
    root = tmp_path / "moved 工具"
    shutil.copytree(build_dir / PACKAGE, root / PACKAGE)
    (root / "bin").mkdir()
    (tmp_path / "link").symlink_to(shutil.copy(build_dir / "bin" / "hccl-diag", root / "bin"))
    (tmp_path / "核 k.py").write_text(in_chip("import mskpp; print(mskpp.__file__)"))
    command = [tmp_path / "link", "pipeline", "核 k.py", "-o", "结果 out"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).startswith(str(root / PACKAGE))


def test_a_program_runs_as_python_would_run_it(model, tmp_path):
    (tmp_path / "sizes.py").write_text("N = 64")
    done = model(in_chip(f"""
        import os, sys, sizes
        print(__name__, sys.argv, sizes.N)
        os.chdir("/")
        {LOAD}
    """) + "sys.exit(0)", "--json", "--", "--tile", "8")
    assert done.stderr == "__main__ ['k.py', '--tile', '8'] 64\n"
    assert json.loads(done.stdout)["chips"][0]["instructions"] == 1
    assert (tmp_path / "out" / "timeline.csv").exists()


@pytest.mark.parametrize("source, message", [
    (in_chip(LOAD) + "1 / 0", 'File "k.py", line 4'),
    (in_chip(LOAD) + in_chip('set_flag("PIPE-V", "PIPE-X", 0)'), 'k.py:6: unknown pipe "PIPE-X"'),
    (in_chip('def sync(): set_flag("PIPE-V", "PIPE-S", 0)\nsync()'), "set at k.py:3, called from k.py:4 but never"),
    (in_chip('set_flag("PIPE-V", "PIPE-S", "0")'), "k.py:3: event_id must be an integer, not str"),
    (in_chip('set_flag("PIPE-V", "PIPE-S", 2**70)'), "k.py:3: event_id does not fit"),
    (in_chip('chip.set_cache_hit_ratio({"ratio": 1})'), 'k.py:3: expected {"cache_hit_ratio"'),
    (in_chip('Tensor("GM", "FP16", [8, 8], "ND")[3]'), "k.py:3: index a tensor with a slice"),
    (in_chip('Tensor("GM", "FP16", [8, 8], "ND")[8, :]'), "k.py:3: index 8 is outside axis 0"),
    (in_chip('Tensor("GM", "FP16", [8, 8], "ND")[1, 2]'), "k.py:3: these indices drop every axis"),
    (in_chip('Tensor("GM", "FP16", [8], "ND")[:, :]'), "k.py:3: too many indices"),
    (in_chip('Tensor("GM", "FP16", [65536, 65536], "ND")'), "more than 2147483647 elements"),
    (in_chip('Tensor("UB").load(Tensor("GM", "BOOL", [8], "ND"))'), "dtype BOOL has no size"),
    (in_chip('vabs(Tensor("UB", "INT8", [8], "ND"), Tensor("UB"))()'), "VABS does not take the dtypes INT8_INT8"),
    (in_chip('vabs(Tensor("UB"), Tensor("UB"))()'), "the UB tensor of k.py:3 has no dtype yet"),
    (in_chip('Core("aiv_0")'), "letters and digits"),
    (in_chip('with Chip("Ascend910B1"): pass'), "chips do not nest"),
    (f"from mskpp import *\n{LOAD}", 'no "with Chip(...)" block ran to its end'),
    (in_chip(LOAD) + 'Tensor("L0C").load(Tensor("GM", "FP16", [8], "ND"))', "k.py:4: there is no route from GM"),
    (in_chip('Tensor("UB").load("GM")'), "k.py:3: the source of load must be a Tensor, not str"),
    (in_chip(LOAD) + "raise SystemExit('bad tile')", "k.py:4: the program stopped with exit('bad tile')"),
    ("from mskpp import Chip, VecScope", "k.py:1: VecScope is for the register pipes of a later chip"),
    ("print(", "SyntaxError"),
    ("pass", "nothing to model"),
])
def test_a_failing_program_is_explained_and_leaves_no_results(model, tmp_path, source, message):
    done = model(source, status=2)
    assert message in done.stderr and "hccl_diag/pipeline/" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_warnings_name_lines_and_do_not_fail_the_run(model):
    done = model(in_chip("""
        u, r, gm = Tensor("UB"), Tensor("UB"), Tensor("GM", "FP16", [1024], "ND")
        for _ in range(2):
            u.load(gm)
            vexp(u, r)()
        vabs(u, r)
    """))
    uncalled, hazard = done.stderr.splitlines()
    assert "k.py:7: vabs(...) is constructed but never called" in uncalled
    assert "k.py:5: MOV-GM_TO_UB on PIPE-MTE2 overwrites" in hazard and "VEXP on PIPE-V at k.py:6" in hazard


def test_a_tensor_can_be_copied_and_labelled_like_any_object(model):
    done = model(in_chip("""
        import copy
        ping = Tensor("UB", "FP16", [64], "ND")
        ping.label = "ping"
        pong = copy.deepcopy(ping)
        pong.set_valid()
        print(ping.label, pong, ping.is_valid())
    """))
    assert done.stdout.startswith("ping Tensor('UB', 'FP16', [64], 'ND') False\n")


def test_a_core_inside_another_hands_back_to_it(model, tmp_path):
    model(in_chip(f"""
        with Core("cube"):
            {LOAD}
            with Core("vector"):
                {LOAD}
            {LOAD}
        {LOAD}
    """))
    with open(tmp_path / "out" / "timeline.csv") as file:
        assert [row["core"] for row in csv.DictReader(file)] == ["", "cube", "cube", "vector"]


def test_mskpps_other_spellings_work(model):
    done = model(in_chip("""
        import mskpp.apis
        from mskpp.core import Tensor
        Chip.disable_instr_log()
        x = Tensor("UB")
        x.load(tensor=Tensor("GM", "FP16", [64], "ND"), repeat=2)
        mskpp.apis.vexp(x, x)()
    """))
    assert "for 2 instructions" in done.stdout


@pytest.mark.parametrize("inside, after", [("directory = chip.output_dir", ""), ("", "directory = chip.output_dir")])
def test_a_program_can_read_its_own_results(model, python, tmp_path, inside, after):
    source = in_chip(f"chip.enable_metrics()\n{LOAD}\n{inside}")
    source += f"{after}\nprint(open(directory + '/Instruction_statistic.csv').read())"
    assert '"MOV-GM_TO_UB"' in model(source).stdout and '"MOV-GM_TO_UB"' in python(source).stdout
    assert {path.name for path in (tmp_path / "out").iterdir()} == FILES
    assert len(list(tmp_path.glob("MSKPP*"))) == 2


def test_nothing_leaks_from_one_chip_into_the_next(model, tmp_path):
    store = 'Tensor("GM").load(shared)'
    done = model(f"""
from mskpp import *
shared = Tensor("UB", "FP16", [4096], "ND", is_inited=True)
with Chip("Ascend910B1") as chip:
    chip.set_cache_hit_ratio({{"cache_hit_ratio": 1}})
    {store}
try:
    with Chip("Ascend910B1"):
        set_flag("PIPE-V", "PIPE-S", 0)
except ModelError:
    pass
with Chip("Ascend910B1"):
    {store}
    with Core("aiv0"):
        {store}
""", "--json")
    cached, uncached = json.loads(done.stdout)["chips"]
    assert uncached["total_cycles"] == pytest.approx(4.5 * cached["total_cycles"], rel=0.01)
    events = json.loads((tmp_path / uncached["output"] / "trace.json").read_text())["traceEvents"]
    names = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    assert names == {0: "aiv0", 1: "kernel perf prediction"}
    assert sorted(event["pid"] for event in events if event["ph"] == "X") == [0, 1]


@pytest.mark.parametrize("encoding, text", [
    ("utf-8", "block_id,aiv_time(us),aic_mte2_time(us),aiv_mte2_time(us)\n0,NA,0,x\n1,4.0,0.5,1.0\n"),
    ("gbk", "块,aiv_time(us),mte2_time(us)\n,us,us\n0,0,0\n1,4,1.5\n合计,4,1.5\n"),
    ("utf-16", "算子\r\n\r\nBlock_ID;AIV_TIME(us);aic_mte2_time (us);aiv_mte2_time(us)\r\n0;NA;0;x\r\n1;4,0;0,5;1,0\r\n"),
])
def test_measured_times_stand_beside_the_predicted_ones(model, tmp_path, encoding, text):
    (tmp_path / "rates.tsv").write_text(f"move\tGM_TO_UB\tbytes\tGiB/s\t1:{2048e6 / 2**30 / 2 * 1.000001}\n")
    (tmp_path / "pipes.csv").write_bytes(text.encode(encoding))
    for source, options in [
        (in_chip(LOAD), ["--costs", "rates.tsv", "--profile", "pipes.csv"]),
        (in_chip(f'chip.set_prof_summary_path("pipes.csv")\n{LOAD}', '"Ascend910B1", costs="rates.tsv"'), []),
    ]:
        assert "Costs: the table rates.tsv" in model(source, *options).stdout
        with open(tmp_path / "out" / "Pipe_statistic.csv", newline="") as file:
            assert list(csv.reader(file)) == [
                ["Pipe", "Duration(us)", "Cycle", "Size(B)", "Ops", "ProfDuration(us)_1", "ProfRatio_1"],
                ["Total", "2.0", "3700", "2048", "0", "4.0", "2.0"],
                ["PIPE-MTE2", "2.0", "3700", "2048", "-", "1.5", "0.75"],
            ]


def test_on_its_own_the_package_writes_what_was_enabled_into_new_directories(python, tmp_path):
    chips = [in_chip(f"{enable}\n{LOAD}") for enable in ("pass", "chip.enable_trace()", "chip.enable_metrics()")]
    done = python("".join(chips) + in_chip(LOAD, '"Ascend910B1", output="chosen"') + "print(chip.total_cycles)")
    traced, counted, chosen = ({path.name for path in folder.iterdir()} for folder in sorted(tmp_path.iterdir()))
    assert "trace.json" in traced and "Pipe_statistic.csv" in counted and not traced & counted
    assert chosen == FILES
    assert f",0,{done.stdout.strip()},2048," in (tmp_path / "chosen" / "timeline.csv").read_text()


# For each signature: its functions, its keywords besides x, the keyword of its output, and the output's size.
SIGNATURES = [
    ("vabs vcmp vcopy vexp vgather vgatherb vln vnot vrec vrelu vrsqrt vshl vshr vsqrt vtranspose", "", "y", [256]),
    ("vconv vconv_deq vconv_vdeq", "dtype='FP32'", "y", [256]),
    ("vcadd vcgadd vcgmax vcgmin vcmax vcmin vcpadd", "reduce_num=8", "y", [32]),
    ("vbrcb", "broadcast_num=2", "y", [512]),
    ("vector_dup", "fill_shape=[4, 4]", "y", [4, 4]),
    ("vadd vaddrelu vand vcmpv vdiv vmadd vmaddrelu vmax vmin vmul vor vsel vsub vsubrelu", "y=x", "z", [256]),
    ("vmrgsort vaddreluconv vsubreluconv", "y=x", "z", [256]),
    ("vbitsort", "y=x", "z", [512]),
    ("vmulconv", "y=x, dtype='INT8'", "z", [256]),
    ("vmla", "y=x, if_mix=True", "z", [256]),
    ("vadds vcmpvs vlrelu vmaxs vmins vmuls", "y=0.5", "z", [256]),
    ("vaxpy", "y=0.5, if_mix=True", "z", [256]),
    ("vreduce vreducev2", "y=None, reserve_num=5", "z", [5]),
]


def test_every_instruction_takes_mskpps_keywords_and_is_recorded_under_its_own_name(model, tmp_path):
    calls = [(function, *rest) for functions, *rest in SIGNATURES for function in functions.split()]
    names = [function.upper().replace("_", "") for function, *_ in calls]
    types = [f"{second}{output}" for second in ("", "FP16_") for output in ("FP16", "FP32", "INT8")]
    (tmp_path / "rates.tsv").write_text(
        "".join(f"vector\t{name}_FP16_{rest}\telements\tbytes/cycle\t1:64\n" for name in names for rest in types))
    lines = [f"print({function}(x=x, {output}=Tensor('UB'), {keywords})()[0].size)"
             for function, keywords, output, _ in calls]
    source = in_chip("\n".join(["x = Tensor('UB', 'FP16', [256], 'ND', True)", *lines]))
    done = model(source + "import mskpp; print(*sorted(mskpp.__all__))", "--costs", "rates.tsv", "--json")

    *sizes, exported = done.stderr.splitlines()
    assert sizes == [str(size) for *_, size in calls]
    others = {"Chip", "Core", "Instruction", "ModelError", "Tensor", "mmad", "set_flag", "wait_flag"}
    assert set(exported.split()) == others | {function for function, *_ in calls}
    with open(tmp_path / "out" / "timeline.csv") as file:
        assert [row["name"] for row in csv.DictReader(file)] == names


def bases_of_exceptions(model, mistakes):
    """Makes each mistake inside a chip, and returns the names of the classes that its exception is an instance of."""
    done = model(in_chip(f"""
        x, out = Tensor("UB", "FP16", [16, 32], "ND", True), Tensor("UB")
        square = Tensor("L0A", "FP16", [16, 16], "ND", True)
        for mistake in {list(mistakes)!r}:
            try:
                exec(mistake)
                print("accepted")
            except Exception as error:
                print(*(kind.__name__ for kind in type(error).__mro__))
    """))
    return {mistake: set(line.split()) for mistake, line in zip(mistakes, done.stdout.splitlines())}


def test_a_mistake_raises_a_model_error_of_the_type_that_mskpp_raises(model):
    expected = {
        "x['a']": "TypeError",
        "x[3]": "TypeError",
        "x[1, ...]": "TypeError",
        "x[1.0, :]": "TypeError",
        "Tensor('UB', size=64)": "TypeError",
        "vexp(x, 1)": "TypeError",
        "vaddreluconv(Tensor('UB', 'INT8', [8], 'ND'), x, out)()": "TypeError",
        "vtranspose(x, out)()": "ValueError",
        "Tensor('L2')": "ValueError",
        "Chip('Ascend310')": "ValueError",
        "Chip(910)": "ValueError",
        "vcadd(x, out, 0)()": "ZeroDivisionError",
        "chip.set_cache_hit_ratio({})": "KeyError",
        "chip.set_cache_hit_ratio(0.5)": "TypeError",
    }
    raised = bases_of_exceptions(model, expected)
    assert [mistake for mistake, kind in expected.items() if not raised[mistake] >= {"ModelError", kind}] == []
    assert "ValueError" not in raised["x['a']"] and "TypeError" not in raised["vtranspose(x, out)()"]


def test_a_deadlock_is_a_runtime_error(python):
    assert python(textwrap.dedent("""
        from mskpp import *
        try:
            with Chip("Ascend910B1"):
                Tensor("GM").load(Tensor("UB", "FP16", [64], "ND"))
        except RuntimeError as error:
            print(isinstance(error, ModelError), "deadlock" in str(error))
    """)).stdout == "True True\n"


def test_a_boolean_argument_must_be_true_or_false(model):
    calls = ["Chip('Ascend910B1', {})", "Tensor('UB', is_inited={})", "mmad(square, square, square, {})()",
             "vmla(x, x, out, {})()", "vaxpy(x, 2, out, if_mix={})()"]
    wrong = [call.format(value) for call in calls for value in ("'yes'", 1, 0, None)]
    wrong.append("Chip('Ascend910B1', mskpp_rates='no')")
    right = [call.format(value) for call in calls for value in (True, False)] + ["Chip('Ascend910B1', mskpp_rates=1)"]
    raised = bases_of_exceptions(model, wrong + right)
    assert [call for call in wrong if not raised[call] >= {"ModelError", "TypeError", "ValueError"}] == []
    assert [call for call in right if raised[call] != {"accepted"}] == []


def test_instructions_outside_a_chip_get_their_shapes_and_one_warning_but_enter_no_model(model):
    done = model(f"""from mskpp import *
x = Tensor("UB")
x.load(Tensor("GM", "FP16", [16, 16], format="ND"))
with Core("aiv0"):
    set_flag("aiv0_PIPE-V", "aic0_PIPE-M", 0)
    with Chip("Ascend910B1"):
        {LOAD}
print(vexp(x, Tensor("UB"))()[0].size, mmad(x, x[:, :4], x)()[0].size)
""", "--json")
    warning, printed = done.stderr.splitlines()
    assert 'k.py:3: instructions outside a "with Chip(...)" block' in warning
    assert printed == "[16, 16] [16, 4]"
    [chip] = json.loads(done.stdout)["chips"]
    assert chip["instructions"] == 1 and [pipe["core"] for pipe in chip["pipes"]] == ["aiv0"]


def test_files_in_an_mskpp_directory_are_private_and_those_in_a_named_one_follow_the_umask(model, python, tmp_path):
    source = in_chip(f"import os; os.umask(0o022)\nchip.enable_trace()\nchip.enable_metrics()\n{LOAD}\nchip.output_dir")
    model(source)
    python(source)
    python(source.replace('"Ascend910B1"', '"Ascend910B1", output="named"'))

    def modes(directory):
        return {path.name: path.stat().st_mode & 0o777 for path in [directory, *directory.iterdir()]}

    first, second = tmp_path.glob("MSKPP*")
    for directory in (first, second):
        assert modes(directory) == {directory.name: 0o750, **dict.fromkeys(FILES, 0o600)}
    for name in ("out", "named"):
        assert modes(tmp_path / name) == {name: 0o755, **dict.fromkeys(FILES, 0o644)}


def test_the_pie_shows_the_largest_shares_of_the_cycles_and_sums_the_rest(model, browser, tmp_path):
    model(in_chip("""
        x = Tensor("UB", "FP16", [4096], "ND", True)
        for function in (vabs, vexp, vln, vrec, vrelu, vrsqrt, vsqrt):
            function(x, Tensor("UB"))()
        for function in (vadd, vdiv, vmax, vmin, vmul):
            function(x, x, Tensor("UB"))()
    """))
    with open(tmp_path / "out" / "Instruction_statistic.csv") as file:
        cycles = sorted(((int(row["Cycle"]), row["Instruction"]) for row in csv.DictReader(file)), key=lambda c: -c[0])
    total = sum(count for count, _ in cycles)
    slices = [*cycles[:9], (sum(count for count, _ in cycles[9:]), "Others")]
    page = browser(tmp_path / "out" / "instruction_cycle_consumption.html")
    legend = [item.text for item in page.find_elements("css selector", "#pie li")]
    assert legend == [f"{name}: {count / total:.1%}" for count, name in slices]
    assert page.find_element("css selector", "#pie div").value_of_css_property("background-image").endswith("100%)")


def test_the_python_is_the_options_then_the_variables_then_the_one_beside_the_command_then_paths(build_dir, tmp_path):
    shutil.copytree(build_dir / PACKAGE, tmp_path / PACKAGE)
    for folder in ("option", "variable", "bin", "path"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "python3").symlink_to(os.path.realpath(sys.executable))
    tool = shutil.copy(build_dir / "bin" / "hccl-diag", tmp_path / "bin")
    (tmp_path / "k.py").write_text(in_chip("import sys; print(sys.executable)"))

    def folder_of_python(*options, **variables):
        environment = {**os.environ, "PATH": str(tmp_path / "path"), "HCCL_DIAG_PYTHON": "", **variables}
        command = [tool, "pipeline", "k.py", "-o", "out", *options]
        printed = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
        return Path(printed.splitlines()[0]).parent.name

    assert folder_of_python("--python", "option/python3", HCCL_DIAG_PYTHON="variable/python3") == "option"
    assert folder_of_python(HCCL_DIAG_PYTHON="variable/python3") == "variable"
    assert folder_of_python() == "bin"
    (tmp_path / "bin" / "python3").unlink()
    assert folder_of_python() == "path"


def test_the_page_zooms_and_describes_the_instruction_under_the_pointer(hccl_diag, browser, tmp_path):
    program = shutil.copy(EXAMPLE, tmp_path / "<img src=x>.py")
    done = hccl_diag("pipeline", program, "-o", tmp_path, "--json")
    assert done.stderr == ""
    total = json.loads(done.stdout)["chips"][0]["total_cycles"]
    page = browser(tmp_path / "pipeline.html")
    assert page.find_element("id", "view").text == f"Cycles 0 to {total:,}; 28 of 28 flag arrows"

    page.execute_script("""
        const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect();
        canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: box.left + 140, clientY: box.top + 54}));""")
    tip = page.find_element("id", "tip").text
    assert tip.startswith("MOV-GM_TO_UB: 32,768 bytes\nCycles 0 to") and tip.endswith("<img src=x>.py:21")

    page.find_element("id", "zoom-in").click()
    begin = int(page.find_element("id", "view").text.split()[1].replace(",", ""))
    assert begin == pytest.approx(total / 4, abs=1)
    assert "flag MTE2>V ids 0 to 7" in page.find_element("id", "stalls").text


def test_the_page_follows_a_flag_and_zooms_to_a_dragged_range(hccl_diag, browser, tmp_path):
    actions = pytest.importorskip("selenium.webdriver").ActionChains
    total = json.loads(hccl_diag("pipeline", EXAMPLE, "-o", tmp_path, "--json").stdout)["chips"][0]["total_cycles"]
    page = browser(tmp_path / "pipeline.html")
    canvas = page.find_element("tag name", "canvas")

    def text(name):
        return page.find_element("id", name).text

    def cycles(shown):
        return [int(number.replace(",", "")) for number in re.search(r"Cycles (\S+) to ([\d,]+)", shown).groups()]

    def point_at(x, y):
        return actions(page, duration=0).move_to_element_with_offset(
            canvas, x - canvas.size["width"] // 2, y - canvas.size["height"] // 2)

    flag_x = page.execute_script("""
        const canvas = arguments[0], box = canvas.getBoundingClientRect();
        for (let x = 0; x < box.width; x++) {
          canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: box.left + x, clientY: box.top + 54}));
          if (/^SET/i.test(document.getElementById("tip").textContent)) return x + 2;
        }""", canvas)
    point_at(flag_x, 54).click().perform()
    the_set = text("selected")
    assert text("other-end") == "Go to its wait (F)"
    page.find_element("id", "other-end").click()
    the_wait = text("selected")
    route = re.search(r": (.* id \d+)", the_set)[1]
    assert "WAIT" in the_wait.upper() and route in the_wait

    page.find_element("id", "zoom-selected").click()
    begin, end = cycles(text("view"))
    assert begin <= cycles(the_set)[0] <= cycles(the_wait)[1] <= end and end - begin < total / 4
    actions(page).send_keys("f").perform()
    assert text("selected") == the_set

    page.find_element("id", "zoom-all").click()
    point_at(canvas.size["width"] // 2, 12).click_and_hold().move_by_offset(120, 0).release().perform()
    begin, end = cycles(text("view"))
    assert begin == pytest.approx(total / 2, rel=0.1) and end - begin == pytest.approx(total / 10, rel=0.2)
    actions(page).send_keys("+").perform()
    narrower = cycles(text("view"))
    assert narrower[1] - narrower[0] == pytest.approx((end - begin) / 2, abs=2)
