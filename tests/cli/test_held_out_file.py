"""The file that `evaluate --test` names."""

from pathlib import Path


def test_a_test_file_is_read_as_its_training_file_is(run):
    def rows(values, day):
        return "".join(f"u{n % 7},i{n % 11},{v},{day}\n" for n, v in enumerate(values))

    Path("train.csv").write_text("user,item,rating,date\n" + rows(range(6), "25/01/2024") * 9)
    Path("test.csv").write_text(
        "user,item,rating,date\n" + rows([4, 5, 3] * 99 + [0], "01/02/2024")
    )
    line = "evaluate train.csv --test test.csv --scale 0,5 --method popular --task ranking"
    status, _, said = run(line)
    assert status == 0, said
