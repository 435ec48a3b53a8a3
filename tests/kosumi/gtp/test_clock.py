import pytest

from kosumi.gtp.clocks import Clocks

LAG = 0.02


@pytest.mark.parametrize(
    "control",
    ["absolute 10", "absolute 600", "canadian 5 10 25", "byoyomi 0 1 1", "byoyomi 30 5 3"],
)
@pytest.mark.parametrize("told", [True, False], ids=["time_left", "own count"])
def test_a_long_game_uses_its_time_and_never_runs_out(control, told):
    system, main, *overtime = control.split()
    (clocks := Clocks()).set_kgs(system, main, *overtime)
    period, stones = (
        float(overtime[0]) if overtime else 0,
        int(overtime[1]) if system == "canadian" else 1,
    )
    left, due, in_main, used = float(main), stones, True, 0
    for move in range(100):
        if told:
            clocks.set_left("b", str(int(left)), "0" if in_main else str(due))
        seconds = clocks.of[0].allowance(max(81 - 2 * move, 15)) + LAG
        clocks.of[0].spend(seconds)
        left, used = left - seconds, used + seconds
        if in_main and left < 0:
            left, in_main = left + period, False
        assert left > 0, move
        if not in_main and not (due := due - 1):
            left, due = period, stones
    assert used > float(main) / 2 + 30 * period / stones


def test_a_period_with_no_stones_means_no_limit():
    (clocks := Clocks()).set_canadian("0", "1", "0")
    assert clocks.of == [None, None]
    clocks.set_left("w", "0", "0")
    assert clocks.of == [None, None]
