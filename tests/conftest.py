import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """Return a function that finds a folder or file under SKLEARN_TEFD_DATA."""

    def find(name):
        home = os.environ.get("SKLEARN_TEFD_DATA")
        if home and (Path(home) / name).exists():
            return Path(home, name).resolve()
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"needs the real data: {name} under SKLEARN_TEFD_DATA")

    return find
