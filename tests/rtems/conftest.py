import pytest

from boards import MACHINES, PREFIX, SMALL_BSP, find_boards


def pytest_sessionstart():
    if not find_boards():
        pytest.exit(f"{PREFIX}/lib/pkgconfig has none of the BSPs {', '.join(MACHINES)}", 1)


def fixture_of_boards(are_small):
    boards = [board for board in find_boards() if (board.bsp == SMALL_BSP) == are_small]
    return pytest.fixture(scope="session", params=boards, ids=[board.package for board in boards])


@fixture_of_boards(are_small=False)
def board(request):
    return request.param


@fixture_of_boards(are_small=True)
def small_board(request):
    return request.param
