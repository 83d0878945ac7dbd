"""Installations, the Debian package, and other projects that take Contrail in."""

import os
import shlex
import shutil

import pytest
from harness import BUILD, CONTRAIL, ROOT, contrail, run, tool
from installing import CRASH, SENSORS, check_reads_and_shows, copy_sources, once, record
from manual_pages import links

pytestmark = once

FIRMWARE = ROOT / "examples/firmware"
PROGRAMS = {
    "posix": f'add_executable(app "{SENSORS}")',
    "cortex-m": f"""
        set(from "{FIRMWARE}")
        add_executable(app ${{from}}/main.c ${{from}}/kernel.c ${{from}}/cortex-m/board.c)
        target_link_libraries(app gcc)
        target_link_options(app PRIVATE -nostdlib -T ${{from}}/cortex-m/board.ld)""",
}


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged, and then moved to a path with a space."""
    stage = tmp_path_factory.mktemp("stage")
    run("cmake", "--install", BUILD, "--prefix", "/opt/x", env=os.environ | {"DESTDIR": str(stage)})
    return (stage / "opt/x").rename(stage / "my tools")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    path = copy_sources(tmp_path_factory.mktemp("git") / "contrail")
    git = [tool("git"), "-C", path, "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in ["init -b main", "add .", "commit --no-gpg-sign -m all"]:
        run(*git, *words.split())
    return path


def configure(directory, text, port, *options, status=0):
    """A project that can find no host library through pkg-config."""
    (directory / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.18...3.22)\nproject(app C)\n{text}\n")
    if port != "posix":
        options += ("-DCMAKE_SYSTEM_NAME=Generic",
                    f"-DCMAKE_C_COMPILER={tool('arm-none-eabi-gcc')}",
                    "-DCMAKE_C_FLAGS=-mcpu=cortex-m4 -mthumb -ffreestanding",
                    "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY", f"-DCONTRAIL_PORT={port}",
                    f"-DCONTRAIL_CONFIG_DIRECTORY={FIRMWARE}/cortex-m")
    return run("cmake", "-S", directory, "-B", directory / "build", "-DCMAKE_C_STANDARD=11",
               "-DCMAKE_C_EXTENSIONS=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON", *options,
               status=status)


def build_app(directory, takes_it_in, port, *options):
    text = f"{takes_it_in}\n{PROGRAMS[port]}\ntarget_link_libraries(app contrail::recorder)"
    configure(directory, text, port, *options)
    run("cmake", "--build", directory / "build")
    app = directory / "build/app"
    if port == "posix":
        assert "self-test passed" in record(app, CONTRAIL)
    else:
        assert "T contrail_start" in run("arm-none-eabi-nm", app).stdout


def test_a_moved_installation_reads_and_shows(prefix, tmp_path):
    check_reads_and_shows(prefix / "bin/contrail", tmp_path)


def test_the_installed_manual_and_examples_find_what_they_refer_to(prefix, tmp_path):
    manual = prefix / "share/doc/contrail"
    targets = [page.parent / link.partition("#")[0] for page in manual.rglob("*.md")
               for link in links(page) if not link.startswith("https://")]
    assert targets and [target for target in targets if not target.exists()] == []
    tool("arm-none-eabi-gcc")
    run("make", "-C", manual / "examples/firmware", f"OUTPUT={tmp_path}/firmware.elf")
    assert (tmp_path / "firmware.elf").is_file()


def test_link_takes_the_installed_recorder_even_through_a_symbolic_link(prefix, tmp_path):
    program = tmp_path / "contrail"
    program.symlink_to(prefix / "bin/contrail")
    (tmp_path / "twice.c").write_text("int twice(int x) { return 2 * x; }")
    (tmp_path / "main.c").write_text("int twice(int); int main(void) { return twice(21) - 42; }")
    run("gcc", "-g", "-c", "twice.c", "main.c", cwd=tmp_path)
    shown = run(program, "link", "-v", "-t", "twice", "--", "gcc", "main.o", "twice.o", "-o", "app",
                cwd=tmp_path, env=os.environ | {"XDG_CACHE_HOME": str(tmp_path)}).stderr
    assert "my tools/share/contrail/recorder" in shown and str(ROOT / "recorder") not in shown
    assert "21" in record(tmp_path / "app", program)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_pkg_config_serves_each_linker(prefix, tmp_path, linker):
    tool(f"ld.{linker}")
    search = {"PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))}
    for package, source in [("contrail-recorder", SENSORS),
                            ("contrail", ROOT / "examples/library/switches.c")]:
        flags = run("pkg-config", "--cflags", "--libs", package, env=os.environ | search).stdout
        run("gcc", f"-fuse-ld={linker}", source, *shlex.split(flags), "-o", tmp_path / source.stem)
    assert "self-test passed" in record(tmp_path / "sensors", CONTRAIL)
    assert run(tmp_path / "switches", CRASH).stdout


def test_find_package_gives_the_program_the_reader_and_the_recorder(prefix, tmp_path):
    build_app(tmp_path, f"""
        find_package(contrail 0.2 REQUIRED)
        find_package(contrail REQUIRED)
        add_executable(switches "{ROOT}/examples/library/switches.c")
        target_link_libraries(switches contrail::reader)
        add_custom_target(trace ALL contrail::contrail convert "{CRASH}" -o trace)""",
              "posix", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert run(tmp_path / "build/switches", tmp_path / "build/trace").stdout


def test_find_package_serves_firmware(prefix, tmp_path):
    build_app(tmp_path, "find_package(contrail REQUIRED)", "cortex-m",
              f"-DCMAKE_PREFIX_PATH={prefix}")


@pytest.mark.parametrize("port, part", [("cortex-m", "."), ("posix", "recorder")])
def test_fetch_content(repository, tmp_path, port, part):
    build_app(tmp_path, f"""
        include(FetchContent)
        FetchContent_Declare(contrail GIT_REPOSITORY "file://{repository}" GIT_TAG main
                             SOURCE_SUBDIR {part})
        FetchContent_MakeAvailable(contrail)""", port)
    run("cmake", "--install", tmp_path / "build", "--prefix", tmp_path / "installed")
    assert not (tmp_path / "installed").exists()
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (tmp_path / "build/CMakeCache.txt").read_text()


def test_add_subdirectory(tmp_path):
    build_app(tmp_path, f'add_subdirectory("{ROOT}" contrail)', "posix")


@pytest.mark.parametrize("port", ["", "cortexm"])
def test_firmware_is_told_to_choose_a_port(tmp_path, port):
    refusal = configure(tmp_path, f'add_subdirectory("{ROOT}" contrail)', port, status=1).stderr
    assert f"CONTRAIL_PORT is '{port}'" in refusal


def test_debian_package(tmp_path):
    tool("dpkg-shlibdeps")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    package, = tmp_path.glob("contrail_*.deb")
    version, depends = (run("dpkg-deb", "-f", package, field).stdout
                        for field in ("Version", "Depends"))
    assert contrail("--version").stdout == f"contrail {version}"
    assert all(name in depends for name in ("libdw1", "libglib2.0", "libmicrohttpd"))
    run("dpkg-deb", "-x", package, tmp_path / "root")
    shutil.rmtree(tmp_path / "_CPack_Packages")
    check_reads_and_shows(tmp_path / "root/usr/bin/contrail", tmp_path)
    for path in ["man/man1/contrail.1.gz", "bash-completion/completions/contrail",
                 "doc/contrail/copyright", "doc/contrail/docs/install.md"]:
        assert (tmp_path / "root/usr/share" / path).is_file()
