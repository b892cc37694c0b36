import pytest

from boxlens.cli import main


@pytest.mark.parametrize(("arguments", "unwanted"), [(["--help"], "..."), (["eval", "--help"], "list[")])
def test_help_is_not_cut_short_and_shows_no_python(arguments, unwanted, capsys):
    with pytest.raises(SystemExit):
        main(arguments)
    _usage, shown = capsys.readouterr().out.split("\n", 1)
    assert "Options:" in shown
    assert unwanted not in shown
