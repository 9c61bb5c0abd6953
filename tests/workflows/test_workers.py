import os
from functools import partial

import pytest

from modsense.errors import ModsenseError
from modsense.workflows.workers import local_workers


def test_a_process_that_dies_fails_only_its_own_task():
    with local_workers(2) as workers:
        fatal = workers.submit(partial(os._exit, 1))
        others = [workers.submit(partial(pow, 2, exponent)) for exponent in range(6)]
        with pytest.raises(ModsenseError, match="died"):
            fatal.result()
        assert [future.result() for future in others] == [1, 2, 4, 8, 16, 32]
