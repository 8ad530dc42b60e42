"""What the tests of the browser app share."""

from pathlib import Path

from sparring.training.run import CONFIG, METRICS, format_line

EXAMPLES = Path(__file__).parents[2] / "examples"
OWN_GAMES = [EXAMPLES / "tictactoe.py", EXAMPLES / "kalah.py", Path(__file__).with_name("five_in_a_row.py")]
PHONE = {"viewport": {"width": 340, "height": 700}, "has_touch": True, "is_mobile": True}
MARKUP = "<img src=x onerror=alert(1)><b>bold"


def ask(client, what, game="connect4", **body):
    response = client.post(f"api/{what}", json={"game": game, **body})
    assert response.status_code == 200, response.text
    return response.json()


def metrics_line(number, **others):
    counts = {"steps": 1000 * number, "games": 100 * number, "seconds": number}
    return format_line(counts | {"entropy": 1.0, "max_entropy": 1.9} | others)


def write_run(folder, lines=b"", config='game = "connect4"\nmethod = "ppo"\nsteps = 1000000\n'):
    folder.mkdir(parents=True)
    (folder / CONFIG).write_text(config)
    (folder / METRICS).write_bytes(lines)
    return folder / METRICS
