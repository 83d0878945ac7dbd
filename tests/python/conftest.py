import os
import sys

import pytest

from harness import BUILD

SITE = str(BUILD / "python/site")
sys.path.insert(0, SITE)
os.environ["PYTHONPATH"] = SITE
# Spark is to use this Python, its Java, and no address but the loopback.
os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ["JAVA_HOME"] = os.path.join(sys.prefix, "lib/jvm")
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """Two executors, each a process of its own."""
    import pyspark
    from pyspark.sql import SparkSession
    os.environ["SPARK_HOME"] = os.path.dirname(pyspark.__file__)
    os.environ["SPARK_SCALA_VERSION"] = "2.13"
    os.environ["SPARK_WORKER_DIR"] = str(tmp_path_factory.mktemp("workers"))
    session = (SparkSession.builder.master("local-cluster[2,1,1024]")
               .config("spark.ui.enabled", "false").config("spark.sql.shuffle.partitions", "2")
               .config("spark.scheduler.minRegisteredResourcesRatio", "1")
               .config("spark.cores.max", "2").getOrCreate())
    yield session
    session.stop()
