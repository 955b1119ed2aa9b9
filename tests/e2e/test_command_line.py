"""What holds for every subcommand."""

import re
import subprocess

import pytest


@pytest.fixture(scope="module")
def subcommands(hccl_diag):
    return re.findall(r"^  ([a-z]+) ", hccl_diag("--help").stdout.split("Commands:")[1].split("Example:")[0], re.M)


def options_of(hccl_diag, subcommand):
    return re.findall(r"(?:^  |, )(--?[a-z][\w-]*)", hccl_diag(subcommand, "--help").stdout.split("Example:")[0], re.M)


def test_each_help_has_an_example_that_uses_only_its_own_options(hccl_diag, subcommands):
    assert {"record", "summary", "slow", "hang", "serving", "pipeline", "metrics"} <= set(subcommands)
    for subcommand in subcommands:
        example = hccl_diag(subcommand, "--help").stdout.split("Example:")[1]
        ours = re.search(rf"hccl-diag {subcommand}\b(.*?)( -- |$)", example, re.M).group(1)
        assert set(re.findall(r" (--?[a-z][\w-]*)", ours)) <= set(options_of(hccl_diag, subcommand)), subcommand


def test_help_fits_a_terminal_and_names_each_value(hccl_diag, subcommands):
    for subcommand in subcommands:
        text = hccl_diag(subcommand, "--help").stdout
        assert max(map(len, text.split("Example:")[0].splitlines())) <= 100, subcommand
        assert not re.search(r"\b(TEXT|U?INT|FLOAT)\b", text), subcommand
    assert "Usage: hccl-diag snapshot [OPTIONS] -o FILE DIR...\n" in hccl_diag("snapshot", "--help").stdout


def test_a_mistyped_command_or_option_suggests_the_right_one(hccl_diag):
    assert 'no command "sumary"; did you mean "summary"?' in hccl_diag("sumary", "job", status=2).stderr
    assert 'did you mean "--json"?' in hccl_diag("summary", ".", "--jsn", status=2).stderr


def test_no_arguments_shows_the_commands(hccl_diag):
    assert "Commands:" in hccl_diag(status=2).stderr


def test_the_man_page_has_every_subcommand_and_option(hccl_diag, subcommands, build_dir):
    page = (build_dir / "share/man/man1/hccl-diag.1").read_text().replace("\\-", "-")
    sections = dict(section.split("\n", 1) for section in page.split("\n.SS ")[1:])
    assert list(sections) == subcommands
    assert all(option in sections["summary"] for option in set(options_of(hccl_diag, "summary")) - {"-h", "--help"})


@pytest.mark.parametrize("typed, offered", [("su", ["summary"]), ("summary --js", ["--json"]), ("summary jo", []),
                                            ("export --format s", ["sqlite"])])
def test_bash_completes_subcommands_and_their_options(build_dir, typed, offered):
    script = 'source "$1"; COMP_WORDS=(hccl-diag $2); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _hccl_diag_complete; '
    completion = build_dir / "share/bash-completion/completions/hccl-diag"
    output = subprocess.check_output(["bash", "-c", script + 'echo "${COMPREPLY[@]}"', "bash", completion, typed])
    assert output.decode().split() == offered


def test_version_is_printed(hccl_diag):
    assert hccl_diag("--version").stdout.startswith("hccl-diag ")


def test_bad_usage_has_status_2(hccl_diag):
    assert "--help" in hccl_diag("--no-such-option", status=2).stderr
