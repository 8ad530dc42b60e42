"""The JSON API. It keeps no games: each request carries its position, so none can disturb another."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np
from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from sparring.judge.analyse import analyse_position
from sparring.judge.requests import seat_tags
from sparring.records.games import format_games
from sparring.records.record import RESULT_TAGS, GameRecord
from sparring.rules.blame import blaming_user
from sparring.web import analyst, boards
from sparring.web.boards import LONGEST_POSITION, MOST_MOVES, Line
from sparring.web.guard import MOST_BYTES
from sparring.web.roster import CAPS, MOST_SECONDS, Roster
from sparring.web.runs import Runs

MOST_SEARCHES, MOST_SOLVES, MOST_READINGS = 32, 4, 4
MOST_COMPARED = 8

Name = Annotated[str, Field(max_length=500)]


class Where(BaseModel, extra="forbid"):
    game: Name
    position: Annotated[str, Field(max_length=LONGEST_POSITION)] = ""
    moves: Annotated[list[Name], Field(max_length=MOST_MOVES)] = []
    """Played after `position`."""


class Question(Where):
    player: Name


class ReviewQuestion(Question):
    since: Annotated[int, Field(ge=0)] = 0
    """How many of the game's moves the page has had judged already."""
    exact: bool = True


class Download(Where):
    names: tuple[Name, Name] = ("?", "?")


def as_json(result: Any) -> Response:
    content = to_json(result, inf_nan_mode="null", fallback=lambda value: np.asarray(value).tolist())
    return Response(content, media_type="application/json")


def routes(roster: Roster, runs: Runs) -> APIRouter:
    api = APIRouter(prefix="/api")
    # Each kind of long work has threads of its own, so that none can use up those that draw boards.
    searches, solves, readings = map(CapacityLimiter, (MOST_SEARCHES, MOST_SOLVES, MOST_READINGS))

    async def at_length(request: Request, queue: CapacityLimiter, work: Callable[[], Any]) -> Response:
        async with queue:
            if await request.is_disconnected():  # The page has moved on while this waited.
                return Response(status_code=204)
            return await to_thread.run_sync(
                lambda: as_json(work()), abandon_on_cancel=True, limiter=CapacityLimiter(1)
            )

    def line_of(where: Where) -> Line:
        game = roster.game(where.game)
        with blaming_user(f"reading a position of {game.name}"):
            return Line.read(game, where.position, where.moves)

    def drawn(line: Line) -> dict[str, Any]:
        with blaming_user(f"drawing {line.last.game.name}"):
            return boards.board(line)

    @api.get("/catalogue")
    def catalogue() -> Response:
        limits = {"searches": CAPS, "seconds": MOST_SECONDS, "upload": MOST_BYTES, "compared": MOST_COMPARED}
        return as_json({"games": roster.game_names(), "limits": limits, **runs.listing()})

    @api.post("/board")
    def board(where: Where) -> Response:
        return as_json(drawn(line_of(where)))

    @api.post("/reply")
    async def reply(request: Request, asked: Question) -> Response:
        """The board after the player's move."""

        def work() -> dict[str, Any]:
            line = line_of(asked)
            (move,) = roster.player(line.last.game, asked.player).choose([line.last])
            return drawn(Line([*line.positions, line.last.play(move)], [*line.moves, move]))

        return await at_length(request, searches, work)

    @api.post("/think")
    async def think(request: Request, asked: Question) -> Response:
        def work() -> Any:
            position = line_of(asked).last
            player = analyst.Analyst(roster.player(position.game, asked.player))
            return analyse_position(player, position, exact=False)

        return await at_length(request, searches, work)

    @api.post("/exact")
    async def exact(request: Request, where: Where) -> Response:
        return await at_length(request, solves, lambda: analyst.verdicts(line_of(where).last))

    @api.post("/review")
    async def review(request: Request, asked: ReviewQuestion) -> Response:
        def work() -> Any:
            line = line_of(asked)
            player = analyst.Analyst(roster.player(line.last.game, asked.player, reviewing=True))
            since = min(asked.since, len(line.moves))
            return analyst.review(player, line.positions[since], line.moves[since:], asked.exact)

        return await at_length(request, searches, work)

    @api.post("/games")
    async def games(request: Request, game: Name = "checkers") -> Response:
        """The body is a file of games, or a position."""
        content = await request.body()
        return await at_length(
            request, readings, lambda: {"games": boards.games_in(content, roster.game(game))}
        )

    @api.post("/pdn")
    def pdn(asked: Download) -> Response:
        line = line_of(asked)
        tags = {"Event": "sparring", **seat_tags(line.last.game, asked.names)}
        record = GameRecord(tags | {"Result": RESULT_TAGS[line.last.result]}, line.positions[0], line.moves)
        return as_json({"text": format_games([record])})

    @api.get("/runs")
    async def details(
        request: Request,
        name: Annotated[list[Name], Query(min_length=1, max_length=MOST_COMPARED)],
        rough: bool = False,
    ) -> Response:
        """Charts, settings and diagnoses of one run, or of several side by side."""
        return await at_length(request, readings, lambda: runs.details(name, rough))

    return api
