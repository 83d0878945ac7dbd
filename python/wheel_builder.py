"""What pip calls to build the package. It downloads nothing, so it works without a network."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

METADATA = """Metadata-Version: 2.1
Name: contrail
Version: {version}
Summary: Traces of real-time systems as Arrow tables
Requires-Python: >=3.9
Provides-Extra: parquet
Requires-Dist: pyarrow>=15; extra == "parquet"
Provides-Extra: spark
Requires-Dist: pyarrow>=15; extra == "spark"
Requires-Dist: pyspark>=4; extra == "spark"
"""


def build_files() -> dict[str, bytes]:
    with tempfile.TemporaryDirectory() as build:
        subprocess.run(["cmake", "-S", ".", "-B", build, f"-DPython3_EXECUTABLE={sys.executable}",
                        "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS_RELEASE=-O2"], check=True)
        subprocess.run(["cmake", "--build", build, "--target", "contrail_python",
                        "-j", str(os.cpu_count() or 1)], check=True)
        site = Path(build, "python/site")
        return {path.relative_to(site).as_posix(): path.read_bytes()
                for path in sorted(site.rglob("*")) if path.is_file()}


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
    return f"{name},sha256={digest},{len(data)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    version, = re.findall(r"project\(contrail VERSION (\S+)", Path("CMakeLists.txt").read_text())
    tag = "cp39-abi3-" + re.sub(r"\W", "_", sysconfig.get_platform())
    about = f"contrail-{version}.dist-info"
    files = build_files()
    files[f"{about}/METADATA"] = METADATA.format(version=version).encode()
    files[f"{about}/LICENSE"] = Path("LICENSE").read_bytes()
    files[f"{about}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = "".join(record_line(name, data) for name, data in files.items())
    files[f"{about}/RECORD"] = f"{record}{about}/RECORD,,\n".encode()
    name = f"contrail-{version}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w", zipfile.ZIP_DEFLATED) as wheel:
        for path, data in files.items():
            wheel.writestr(path, data)
    return name
