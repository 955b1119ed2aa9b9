"""The page that `report` writes, in a real browser."""

import json
import os

from ascend_profiles import write_job
from report_pages import follow, texts


def test_a_report_of_1024_ranks_is_small_and_leads_with_the_verdict(generate_job, hccl_diag, browser, tmp_path):
    generate_job(tmp_path / "job", "--tensor", 8, "--data", 16, "--pipeline", 8, "--steps", 10,
                 "--fault", "straggler,rank=700,factor=2", "--fault", "slow-link,rank=200,peer=328")
    hccl_diag("report", tmp_path / "job", "-o", tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_size < 10e6

    page = browser(tmp_path / "report.html")
    assert texts(page, "main > .verdict.bad strong")[0].startswith("Rank 700 on node87 is slow")
    assert len(texts(page, ".verdict")) == 1 and "HangNone" in texts(page, ".facts")[0]
    assert texts(page, "#culprits td")[:2] == ["700", "node87"]
    assert texts(page, "h2") == ["Lateness", "Wait and transfer", "Step breakdown", "Links", "Bandwidth", "Ranks",
                                 "Communicators"]
    assert len(texts(page, "figure svg")) == 8
    assert texts(page, "#slow-links td:first-child") == ["rank 200 -> rank 328"]
    assert texts(page, "#ranks td:first-child")[0] == "700"
    box = page.find_element("xpath", "//table[@id='ranks']/..")
    page.execute_script("arguments[0].scrollTop = 5000", box)
    page.execute_script("document.querySelector('#ranks th').click()")
    assert texts(page, "#ranks td:first-child") == [str(rank) for rank in reversed(range(1024))]
    assert box.get_property("scrollTop") == 0

    for link in ".verdict a", "#late-steps a", "#late-calls a":
        follow(page, link)
    assert texts(page, "#arrivals tr.late td")[:2] == ["700", "node87"]


def test_a_report_says_where_it_comes_from_and_in_which_time_zone(generate_job, hccl_diag, tmp_path):
    generate_job(tmp_path / "job")
    page = hccl_diag("report", tmp_path / "job", "-o", "-", env={**os.environ, "TZ": "NST+3:30"}).stdout
    assert "Times of day are UTC-03:30." in page and f"from {tmp_path / 'job'}." in page


def test_a_report_of_launch_times_says_what_it_cannot_show(generate_job, hccl_diag, browser, tmp_path):
    generate_job(tmp_path / "job", "--launch-only")
    hccl_diag("report", tmp_path / "job", "-o", tmp_path / "report.html")
    shown = texts(browser(tmp_path / "report.html"), "main")[0]
    assert "the devices were not observed" in shown and "Launch times do not tell how long a rank waited" in shown


def test_commands_in_sentences_are_set_as_code(generate_job, hccl_diag, browser, tmp_path):
    generate_job(tmp_path / "job", "--fault", "straggler,factor=3")
    assert "`hccl-diag record`" in hccl_diag("slow", tmp_path / "job").stdout
    hccl_diag("report", tmp_path / "job", "-o", tmp_path / "report.html")
    page = browser(tmp_path / "report.html")
    assert "hccl-diag record" in texts(page, "code") and "`" not in texts(page, "main")[0]


def test_a_hang_comes_first_even_if_the_window_has_no_call(generate_job, hccl_diag, browser, tmp_path):
    generate_job(tmp_path / "job", "--rings", "--fault", "killed,rank=5")
    shown = hccl_diag("report", tmp_path / "job", "--last", "1m", "-o", tmp_path / "report.html").stdout
    verdict = json.loads(hccl_diag("hang", tmp_path / "job", "--json", status=1).stdout)["summary"]

    page = browser(tmp_path / "report.html")
    assert texts(page, ".verdict.bad strong") == [verdict] and shown.startswith(verdict)
    assert texts(page, "#hang-culprits td:first-child") == ["5"]
    follow(page, ".verdict a")
    assert texts(page, "#trail") == ["Rank 5"] and "hang culprit" in texts(page, "#explorer dd")


def test_names_from_the_input_stay_text(hccl_diag, browser, tmp_path):
    name = "</td></svg><script>document.title = 'run'</script><img src=x>`id`&#%"
    for info in write_job(tmp_path / "job", "msprof-text").glob("*/device_*/info.json.*"):
        info.write_text(json.dumps(json.loads(info.read_text()) | {"hostname": name}))
    hccl_diag("report", tmp_path / "job", "-o", tmp_path / "report.html")

    page = browser(tmp_path / "report.html")
    assert page.title == "Job report" and texts(page, "img") == []
    assert name in texts(page, ".verdict strong")[0] and name in texts(page, "#ranks td")
    follow(page, "#ranks td:nth-child(2) a")
    assert texts(page, "#trail") == [f"Host {name}"] and name in texts(page, "#members td")
    assert page.title == "Job report" and texts(page, "img") == []


def test_bad_input_leaves_no_page(hccl_diag, tmp_path):
    (tmp_path / "empty").mkdir()
    hccl_diag("report", tmp_path / "empty", "-o", tmp_path / "report.html", status=2)
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]
