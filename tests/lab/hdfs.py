"""One NameNode and one DataNode, and Hadoop's own tools for them. The superuser is `hdfs`."""

import json
import os
import shlex
import shutil
import subprocess
import urllib.request

from tests.lab import java, processes
from tests.lab.layout import (
    DATANODE_PORT,
    EXTERNAL_WAREHOUSE,
    MANAGED_WAREHOUSE,
    NAMENODE_PORT,
    RUN,
    STATE,
    WAREHOUSE,
    WEBHDFS_PORT,
)

NAMENODE = "org.apache.hadoop.hdfs.server.namenode.NameNode"
DATANODE = "org.apache.hadoop.hdfs.server.datanode.DataNode"
SHELL = "org.apache.hadoop.fs.FsShell"
ADMIN = "org.apache.hadoop.hdfs.tools.DFSAdmin"
IMAGE_VIEWER = "org.apache.hadoop.hdfs.tools.offlineImageViewer.OfflineImageViewerPB"


def tool(main, *args, user="hdfs", check=True):
    command, env = java.command("hdfs", main, *args, user=user, level="ERROR")
    done = subprocess.run(command, env=env, text=True, capture_output=True)
    assert not (check and done.returncode), f"{main} {args}: {done.stderr}"
    return done


def start():
    """Start whichever node is down. On first use, format HDFS and make the warehouse roots."""
    fresh = not (STATE / "name").exists()
    java.configure("hdfs")
    if fresh:
        tool(NAMENODE, "-format")
    processes.spawn("namenode", *java.command("hdfs", NAMENODE, user="hdfs", level="INFO"), NAMENODE_PORT)
    processes.spawn("datanode", *java.command("hdfs", DATANODE, user="hdfs"), DATANODE_PORT)
    processes.wait_until(_writable, "HDFS to leave safe mode")
    if fresh:
        tool(SHELL, "-mkdir", "-p", "/tmp", "/user/hive", "/data", WAREHOUSE, MANAGED_WAREHOUSE, EXTERNAL_WAREHOUSE)
        tool(SHELL, "-chown", "-R", "hive:hadoop", "/user/hive", "/apps/hive", "/warehouse")
        tool(SHELL, "-chmod", "777", "/tmp", "/data", WAREHOUSE)


def save_image(path):
    for args in (["-safemode", "enter"], ["-saveNamespace"], ["-safemode", "leave"]):
        tool(ADMIN, *args)
    shutil.copy(max((STATE / "name" / "current").glob("fsimage_" + "[0-9]" * 19)), path)
    return path


def shell_environment(user):
    """An environment with an `hdfs` command on its PATH, which takes `dfs` or a class, as Hadoop's own does."""
    command, env = java.command("hdfs", SHELL, user=user, level="ERROR")
    script = RUN / "client" / "hdfs"
    script.parent.mkdir(exist_ok=True)
    script.write_text(
        "#!/bin/sh\n"
        f'[ "$1" = dfs ] && shift && set -- {SHELL} "$@"\n'
        f'CLASSPATH={shlex.quote(env["CLASSPATH"])} exec {shlex.join(command[:-1])} "$@"\n'
    )
    script.chmod(0o755)
    return os.environ | {"PATH": f"{script.parent}:{os.environ['PATH']}", "HADOOP_USER_NAME": user, "LC_ALL": "C.UTF-8"}


def _writable():
    url = f"http://localhost:{WEBHDFS_PORT}/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState"
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        beans = json.load(reply)["beans"]
    return bool(beans) and beans[0]["FSState"] == "Operational" and beans[0]["NumLiveDataNodes"] > 0
