import occurra
import pytest

NET = "place A = 1; place B; transition pay { in A; out B; } transition tau { in B; }"


def test_a_csv_log_with_its_own_columns_and_a_misfit(tmp_path):
    log = tmp_path / "log.csv"
    log.write_text("order;what\n1;pay\n2;refund\n")
    model = occurra.parse(NET, silent="tau*")
    coverage = model.cover(log, case="order", activity="what", max_misfits=50)
    assert (coverage.tests, coverage.visible_transitions.covered) == (1, 1)
    with pytest.raises(occurra.CheckError, match="over 49"):
        model.cover(log, case="order", activity="what", max_misfits=49)


@pytest.mark.parametrize("format", ["net", "lola"])
def test_a_net_survives_the_formats_of_tina_and_lola(format):
    assert occurra.parse(occurra.parse(NET).convert(format=format)).explore().markings == 3
