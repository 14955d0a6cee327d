"""The report for the change board."""

from typing import TextIO

from hive3migrate.plan.model import Plan
from hive3migrate.render.outputs import Outputs
from hive3migrate.render.pages import environment


def write_report(plan: Plan, outputs: Outputs, file: TextIO) -> None:
    environment().get_template("report.html.j2").stream(plan=plan, outputs=outputs).dump(file)
