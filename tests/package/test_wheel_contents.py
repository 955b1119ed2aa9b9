"""What the wheel holds, and that it runs on glibc 2.28 itself. A wheel for another architecture runs under qemu."""

import json
import platform
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from environments import output_of

GLIBC = r"libc\.so\.6|lib(m|dl|rt|pthread)\.so\.\d|ld-linux-.*"


@pytest.fixture(scope="module")
def unpacked(wheel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            Path(archive.extract(member, folder)).chmod(member.external_attr >> 16)
    return folder


@pytest.fixture(scope="module")
def prefix(unpacked):
    return unpacked / "hccl_diag" / "prefix"


@pytest.fixture(scope="module")
def binaries(unpacked):
    found = [path for path in unpacked.rglob("*") if path.is_file() and path.read_bytes().startswith(b"\x7fELF")]
    assert {"hccl-diag", "libhccl_diag.so", "libhccl_diag_mpi.so", "_engine.abi3.so"} <= {path.name for path in found}
    return found


@pytest.fixture(scope="module")
def on_old_glibc(arch, toolchain):
    """Runs a program with the loader and the libraries of glibc 2.28, and no others."""
    sysroot = toolchain / f"{arch}-conda-linux-gnu" / "sysroot"
    emulator = [] if arch == platform.machine() else [shutil.which(f"qemu-{arch}")]
    loader = [sysroot / "lib64" / "ld-2.28.so", "--inhibit-cache", "--library-path", sysroot / "lib64"]
    return lambda *command, **options: output_of(*emulator, *loader, *command, **options)


@pytest.fixture(scope="module")
def slow_job(generate_job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated") / "job"
    generate_job(folder, "--pipeline", 1, "--steps", 40, "--fault", "straggler,rank=3,step=20,factor=2")
    return folder


def test_one_small_wheel_serves_every_python(wheel, arch):
    assert wheel.name.endswith(f"-cp39-abi3-manylinux_2_28_{arch}.whl")
    assert wheel.stat().st_size < 30e6


def test_binaries_need_only_glibc_2_28(binaries, prefix):
    for binary in binaries:
        text = output_of("readelf", "--wide", "--dynamic", "--version-info", binary)
        versions = re.findall(r"Name: GLIBC_(\S+)", text)
        assert max(tuple(map(int, version.split("."))) for version in versions) <= (2, 28), binary
        for needed in re.findall(r"\(NEEDED\).*\[(.*)\]", text):
            assert re.fullmatch(GLIBC, needed) or (prefix / "lib" / needed).exists(), binary
        assert set(re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", text)) <= {"$ORIGIN"}, binary


def test_the_tarball_has_the_same_installation(wheel, arch, prefix, tmp_path):
    (tarball,) = wheel.parent.glob(f"*-{arch}.tar.gz")
    output_of("tar", "-xzf", tarball, "-C", tmp_path, "--strip-components=1")
    output_of("diff", "--recursive", tmp_path, prefix)


def test_extras_and_licences_are_declared(unpacked, prefix):
    (metadata,) = unpacked.glob("*.dist-info")
    requirements = re.findall(r"^Requires-Dist: (.*)", (metadata / "METADATA").read_text(), re.MULTILINE)
    assert requirements == ['pandas; extra == "pandas"', 'py-spy; extra == "py-spy"']
    for folder in metadata / "licenses", prefix / "share" / "doc" / "hccl-diag" / "licenses":
        assert "GNU LESSER GENERAL PUBLIC LICENSE" in (folder / "LGPL-3").read_text()
        assert "Bitstream" in (folder / "fonts-dejavu-core.txt").read_text()


def test_the_command_names_a_slow_rank_on_old_glibc(on_old_glibc, prefix, slow_job, tmp_path):
    tool = prefix / "bin" / "hccl-diag"
    slow = json.loads(on_old_glibc(tool, "slow", slow_job, "--json"))
    assert [culprit["rank"] for culprit in slow["culprits"]] == [3]
    on_old_glibc(tool, "report", slow_job, "-o", tmp_path / "report.html")
    assert "data:image/png" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("compression", ["--gzip", "--zstd"])
def test_archives_are_read_without_the_systems_programs(on_old_glibc, prefix, slow_job, tmp_path, compression):
    output_of("tar", "-c", compression, "-f", tmp_path / "archive", "-C", slow_job.parent, slow_job.name)
    slow = on_old_glibc(prefix / "bin" / "hccl-diag", "slow", tmp_path / "archive", "--json", env={"PATH": "/nowhere"})
    assert [culprit["rank"] for culprit in json.loads(slow)["culprits"]] == [3]


def test_a_program_links_the_library_and_is_recorded_on_old_glibc(on_old_glibc, arch, toolchain, prefix, tmp_path):
    output_of(toolchain / "bin" / f"{arch}-conda-linux-gnu-gcc", Path(__file__).with_name("client.c"),
              f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-lhccl_diag",
              "-o", tmp_path / "client")
    on_old_glibc(tmp_path / "client", env={"HCCL_DIAG_OUTPUT": str(tmp_path / "job")})
    summary = on_old_glibc(prefix / "bin" / "hccl-diag", "summary", tmp_path / "job", "--json")
    assert re.search(r'"Barrier": *1\b', summary)
