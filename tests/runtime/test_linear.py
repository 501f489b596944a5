import numpy as np

from whyrec.runtime import PickedRows


def test_picked_rows_pass_over_padding():
    rows = PickedRows(np.array([[1, 2], [30, 40]]), np.array([[1, -1], [-1, -1], [0, 1]]))
    assert rows.sums(np.full((3, 2), 2), np.ones((3, 2))).tolist() == [[61, 81], [1, 1], [63, 85]]
    assert rows.dots(np.array([[1, 0], [1, 1], [0, 1]])).tolist() == [[30, 0], [0, 0], [2, 40]]
    assert rows[np.array([2])].dots(np.array([[1, 1]])).tolist() == [[3, 70]]
