import pytest

from boards import MACHINES, PREFIX, find_boards


def pytest_sessionstart():
    if not find_boards():
        pytest.exit(f"{PREFIX}/lib/pkgconfig has none of the BSPs {', '.join(MACHINES)}", 1)


@pytest.fixture(scope="session", params=find_boards(), ids=lambda board: board.package)
def board(request):
    return request.param
