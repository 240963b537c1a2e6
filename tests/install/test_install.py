"""Apps outside the checkout build and run against the package, a Meson wrap and the release archive."""

import platform
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from harness.commands import ARM_BUILD, BUILD, ROOT, call
from harness.compare import assert_close
from harness.oracle import Oracle

pytestmark = pytest.mark.slow

MODEL = ROOT / "samples/fashion/model.onnx"
STRIPES = (np.arange(28 * 28, dtype=np.float32) % 7 / 7).reshape(1, 1, 28, 28)
STRICT = ("-Wall", "-Wextra", "-Wpedantic", "-Werror")
C = ("gcc", "-std=c99", *STRICT)
CPP = ("g++", "-std=c++17", "-fno-exceptions", "-fno-rtti", *STRICT)
LINKINGS = pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
RUNTIME_FILES = {
    "onnxplan.h",
    "common.h",
    "custom_operators.h",
    "executor.h",
    "frames.h",
    "plan.h",
    "onnxplan_cpp.h",
    "inspection.h",
    "inspection_cpp.h",
    "libonnxplan.a",
    "libonnxplan.so",
    "onnxplan.pc",
    "onnxplanConfig.cmake",
    "onnxplanConfigVersion.cmake",
    "onnxrun",
}


def install(build, folder):
    """Returns the prefix. It is not the configured one, as if the package had been moved."""
    call("meson", "install", "-C", build, "--no-rebuild", "--destdir", folder)
    return folder / "usr/local"


def files_in(prefix):
    return {file.name for file in prefix.rglob("*") if file.is_file() and ".so." not in file.name}


def link(prefix, compiler, source, library, static):
    """Builds one file with pkg-config's flags."""
    folder = next(prefix.rglob("pkgconfig"))
    query = ("env", f"PKG_CONFIG_PATH={folder}", "pkg-config", "--cflags", "--libs", library)
    flags = shlex.split(call(*query, *["--static"] * static).stdout)
    if static:
        flags = [f"-l:lib{flag[2:]}.a" if flag.startswith("-lonnxplan") else flag for flag in flags]
    program = source.with_suffix("")
    call(*compiler, source, "-o", program, *flags, f"-Wl,-rpath,{folder.parent}", "-Wl,--gc-sections")
    assert is_static(program) == static
    return program


def is_static(program):
    return "libonnxplan" not in "".join(
        line for line in call("objdump", "-p", program).stdout.splitlines() if "NEEDED" in line
    )


def check_classifier(plan, *command):
    scores = np.array([call(*command, plan).stdout.split()], np.float32)
    assert_close(scores, Oracle(MODEL).run([STRIPES])[0])
    # Inside the library, an error is an exception.
    assert "this is not a plan" in call(*command, MODEL, status=1).stderr


def check_builder(commands, program):
    call(program, commands.scratch / "built.plan")
    powers = np.exp(2 * STRIPES)
    assert_close(
        commands.run(commands.scratch / "built.plan", [STRIPES])[0], powers / powers.sum(-1, keepdims=True)
    )


def check_compiler(plan, program):
    call(program, MODEL, program.with_suffix(".plan"))
    assert program.with_suffix(".plan").read_bytes() == plan.read_bytes()


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    return install(BUILD, tmp_path_factory.mktemp("installed"))


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository's one commit, so that changes are tested before they are committed."""
    folder = tmp_path_factory.mktemp("repository")
    names = call("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").stdout
    for name in filter(lambda name: (ROOT / name).is_file(), names.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (
        ["init", "--initial-branch", "main"],
        ["add", "--all"],
        ["commit", "--message", "Test"],
    ):
        call(*git, *arguments)
    return folder


@pytest.fixture
def app(tmp_path):
    return Path(shutil.copytree(Path(__file__).parent / "app", tmp_path / "app"))


@pytest.fixture
def plan(commands):
    return commands.compile(MODEL)


def test_the_package_has_the_libraries_the_headers_and_working_commands(prefix, tmp_path):
    libraries = {
        form.format(name)
        for name in ("compiler", "onnx")
        for form in ("libonnxplan-{}.a", "libonnxplan-{}.so", "onnxplan-{}.pc")
    }
    headers = {file.name for file in (ROOT / "include/onnxplan").iterdir()}
    python = {file.name for file in (ROOT / "python/onnxplan").glob("*py*") if file.is_file()} | {
        "_native.so"
    }
    assert files_in(prefix) == RUNTIME_FILES | libraries | headers | python | {"onnxc"}
    call(prefix / "bin/onnxc", MODEL, "-o", tmp_path / "model.plan")
    assert "probabilities" in call(prefix / "bin/onnxrun", tmp_path / "model.plan", "--info").stdout


@LINKINGS
def test_pkg_config(commands, prefix, app, plan, static):
    check_classifier(plan, link(prefix, C, app / "plain.c", "onnxplan", static))
    check_classifier(plan, link(prefix, CPP, app / "no_exceptions.cc", "onnxplan", static))
    check_builder(commands, link(prefix, C, app / "build_graph.c", "onnxplan-compiler", static))
    check_compiler(plan, link(prefix, CPP, app / "compile_model.cc", "onnxplan-onnx", static))


@LINKINGS
def test_cmake(commands, prefix, app, static):
    build = app / "build"
    suffix = "_static" if static else ""
    call(
        "cmake",
        "-GNinja",
        "-S",
        app,
        "-B",
        build,
        f"-DCMAKE_PREFIX_PATH={prefix}",
        f"-DMODEL={MODEL}",
        f"-DSUFFIX={suffix}",
    )
    call("cmake", "--build", build)
    assert is_static(build / "plain") == static
    check_classifier(build / "model.plan", build / "plain")
    check_classifier(build / "model.plan", build / "no_exceptions")
    check_builder(commands, build / "build_graph")
    check_compiler(build / "model.plan", build / "compile_model")


def test_the_linker_drops_what_an_app_does_not_call(prefix, app):
    (app / "version.c").write_text(
        "#include <onnxplan/onnxplan.h>\nint main(void) { return !*onnxplan_version(); }\n"
    )
    small, whole = (link(prefix, C, app / name, "onnxplan", True) for name in ("version.c", "plain.c"))
    call(small)
    assert small.stat().st_size < whole.stat().st_size / 10


@LINKINGS
@pytest.mark.skipif(platform.machine() == "aarch64", reason="this host's own build is the AArch64 one")
def test_the_cross_build(tmp_path, app, plan, static):
    prefix = install(ARM_BUILD, tmp_path / "installed")
    assert files_in(prefix) == RUNTIME_FILES
    program = link(prefix, ("aarch64-linux-gnu-gcc", *C[1:]), app / "plain.c", "onnxplan", static)
    emulator = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
    check_classifier(plan, *emulator, program)
    assert "probabilities" in call(*emulator, prefix / "bin/onnxrun", plan, "--info").stdout


@pytest.mark.skipif(platform.machine() == "aarch64", reason="this host needs no cross build")
def test_cmake_compiles_a_model_with_the_hosts_onnxc(commands, tmp_path, prefix, app):
    source, build = shutil.copytree(ROOT / "tests/install/board", tmp_path / "a board"), tmp_path / "build"
    shutil.copy(MODEL, source)
    labels = Path(shutil.copy(MODEL.with_name("labels.txt"), source))
    configure = (
        *("cmake", "-GNinja", "-S", source, "-B", build, f"-DSOURCE={app / 'plain.c'}"),
        *("-DCMAKE_SYSTEM_NAME=Linux", "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc"),
        f"-DCMAKE_PREFIX_PATH={install(ARM_BUILD, tmp_path / 'for-arm')}",
    )
    assert "set ONNXPLAN_ONNXC" in " ".join(call("env", "PATH=/usr/bin", *configure, status=1).stderr.split())
    call("env", f"PATH={prefix / 'bin'}:/usr/bin", *configure)
    call("cmake", "--build", build)
    plan = build / "plans/classifier.plan"
    check_classifier(plan, "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", build / "app")
    assert "no work to do" in call("cmake", "--build", build).stdout
    labels.write_text(labels.read_text().replace("bag", "purse"))
    call("cmake", "--build", build)
    assert "purse" in commands.info(plan)["labels"]


def test_a_meson_wrap(repository, app, plan, monkeypatch):
    wrap = app / "subprojects/onnxplan.wrap"
    wrap.write_text(wrap.read_text().replace("URL", repository.as_uri()))
    monkeypatch.setenv("CCACHE_BASEDIR", str(app))
    # Nothing that is cached has these paths, so the build is made quick rather than fast.
    call("meson", "setup", app / "build", app, "--buildtype=plain", "--force-fallback-for=onnxplan")
    call("ninja", "-C", app / "build")
    assert is_static(app / "build/plain")
    assert not is_static(app / "build/no_exceptions")
    check_classifier(plan, app / "build/plain")
    check_classifier(plan, app / "build/no_exceptions")


def test_the_release_archive_without_onnx_and_without_the_compiler(
    commands, repository, app, plan, monkeypatch
):
    scratch = commands.scratch
    call("meson", "setup", scratch / "release", repository)
    call("meson", "dist", "-C", scratch / "release", "--no-tests", "--formats", "gztar")
    shutil.unpack_archive(next(scratch.glob("release/meson-dist/*.tar.gz")), scratch)
    source = next(scratch.glob("onnxplan-*"))
    # With the same relative paths and flags as the checkout's build, ccache has every object.
    monkeypatch.setenv("CCACHE_BASEDIR", str(source))
    call("meson", "setup", source / "build", source, "-Dwerror=true", "-Donnx=false")
    call("ninja", "-C", source / "build")
    prefix = install(source / "build", scratch / "builder")
    assert not files_in(prefix) & {"onnxc", "libonnxplan-onnx.so"}
    check_builder(commands, link(prefix, C, app / "build_graph.c", "onnxplan-compiler", False))

    call("meson", "configure", source / "build", "-Dcompiler=false")
    call("ninja", "-C", source / "build")
    prefix = install(source / "build", scratch / "runtime")
    assert files_in(prefix) == RUNTIME_FILES
    check_classifier(plan, link(prefix, CPP, app / "no_exceptions.cc", "onnxplan", True))
